"""The slots that the rules fill, offered to the model so that its facts and theirs can outdate each other."""

from typing import NamedTuple

from cmem.extract.rules import Rules
from cmem.extract.rules.grammar import grammar_of
from cmem.records import FactKind


class Slot(NamedTuple):
    """`rule` is what a fact in it is counted under. The user's own fields are `binding`: they overrule the model."""

    kind: FactKind
    exclusive: bool
    importance: float
    rule: str
    description: str = ""
    binding: bool = False

    def described(self) -> str:
        return "; ".join(filter(None, [self.kind, "one value" if self.exclusive else "many", self.description]))


def slots_of(rules: Rules) -> dict[str, Slot]:
    """By attribute. In a name such as `favourite.<what>`, the model supplies the last part."""
    built_in = {
        (slot.attribute or name).format(key="<what>"): Slot(slot.kind, slot.exclusive, slot.importance, f"model.{name}")
        for name, slot in grammar_of("en").slots.items()
        if slot.attribute != "{key}"
    }
    return built_in | {
        name: Slot(each.kind, not each.many, each.importance, f"field.{name}", each.description or each.label, True)
        for name, each in rules.fields.items()
    }
