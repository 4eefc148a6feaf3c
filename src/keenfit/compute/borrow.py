"""Arrays that a kernel can hand to other kernels for free.

Numba counts the references to an array with atomic instructions, at every call and every slice. In
a loop of short calls that is most of the time.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def borrowed(_: Any, argument: Any) -> Any:
    """An array, or a tuple that holds arrays, with no count of references.

    Use it only on a kernel's own arguments, which the caller keeps alive, and never return it.
    """

    def uncounted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        for i, member in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
            part = uncounted(context, builder, member, builder.extract_value(value, i))
            value = builder.insert_value(value, part, i)
        return value

    return argument(argument), lambda c, b, _, values: uncounted(c, b, argument, values[0])
