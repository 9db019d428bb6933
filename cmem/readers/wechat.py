"""WeChat as WeChatMsg (MemoTrace) saves it, in its older and newer layouts."""

from cmem.readers.columns import plain
from cmem.readers.fields import label, scalar, whole
from cmem.readers.reader import Reader, ReadOptions, Record, Turns
from cmem.readers.turn import BadRecord, Turn

_OLDER = {"talkerid", "type", "issender", "createtime", "strcontent"}
_NEWER = {"消息id", "类型", "发送人", "时间", "内容"}
_TRANSCRIPT = "【语音】"


class WeChat(Reader):
    name = "wechat"
    by_time = messenger = True

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        names = set(map(plain, record))
        return names >= _OLDER or names >= _NEWER

    def read(self, record: Record) -> Turns:
        row = {plain(name): cell for name, cell in record.items()}
        return self._older(row) if "strcontent" in row else self._newer(row)

    def _older(self, row: Record) -> Turns:
        if _number(row.get("type")) != 1:
            return ()
        turn = Turn(
            "user",
            scalar(row["strcontent"], "text").strip(),
            self.time(row.get("createtime")),
            whole(label(row.get("talkerid"))),
            whole(label(row.get("localid"))),
            label(row.get("remark")) or label(row.get("nickname")) or label(row.get("sender")) or "unknown",
            by_owner=_number(row.get("issender")) == 1,
        )
        return [turn]

    def _newer(self, row: Record) -> Turns:
        kind, text = label(row.get("类型")), scalar(row.get("内容", ""), "text")
        if kind == "引用消息":
            text = text.partition("\n引用：")[0]
        elif kind == "语音":
            text = text.partition(_TRANSCRIPT)[2]
        elif kind != "文本":
            return ()
        name = label(row.get("发送人")) or "unknown"
        return [Turn("user", text.strip(), self.time(row.get("时间")), None, label(row.get("消息id")), name)]


def _number(cell: object) -> float:
    try:
        return float(str(cell))
    except ValueError:
        raise BadRecord("its Type or IsSender is not a number") from None
