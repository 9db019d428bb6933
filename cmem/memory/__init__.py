"""`Memory`, the one public door. Each module here gives it one group of methods, as thin calls on the stages."""

from cmem.memory.chatting import Chatting
from cmem.memory.compacting import Compacting
from cmem.memory.curating import Curating
from cmem.memory.extracting import Extracting
from cmem.memory.ingesting import Ingesting
from cmem.memory.maintaining import Maintaining
from cmem.memory.recalling import Recalling
from cmem.memory.transferring import Transferring


class Memory(Chatting, Curating, Compacting, Transferring, Maintaining, Ingesting, Extracting, Recalling):
    """Long-term memory for any number of users. It is safe across threads, and holds no lock while idle.

    ```python
    with Memory("memory.duckdb") as memory:
        memory.add([{"role": "user", "content": "My budget is 3,000"}], user="u1")
        memory.extract()
        print(memory.recall("What is my budget?", user="u1").context)
    ```
    """
