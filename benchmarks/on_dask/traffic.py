"""What a cluster's processes write to their sockets, and the passes that keenfit's tasks make."""

from typing import Any

from distributed import Client
from distributed.comm.tcp import TCP

_written = 0


def count_bytes() -> None:
    """From now on, in this process."""
    write = TCP.write

    async def counting(comm: TCP, *arguments: Any, **options: Any) -> int:
        global _written
        size = await write(comm, *arguments, **options)
        _written += size
        return size

    TCP.write = counting


def _own_bytes() -> int:
    return _written


def _passes(dask_scheduler: Any) -> int:
    prefix = dask_scheduler.task_prefixes.get("keenfit-pass")
    return 0 if prefix is None else prefix.state_counts["memory"]


def totals(client: Client) -> tuple[int, int, int]:
    """Bytes from the workers, bytes from the client and scheduler, and parts passed over."""
    return sum(client.run(_own_bytes).values()), _own_bytes(), client.run_on_scheduler(_passes)
