"""Shorthand for writing vector code as LLVM IR, for the tiles and the `Vector` type."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from keenfit.compute.target import TARGET

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()

Value = Any  # an LLVM value


class Emitter:
    """An IR builder with vector loads, stores and shuffles. Offsets count array elements."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.ir = context, builder

    def data(self, array_type: Any, array: Value) -> Value:
        return self.context.make_array(array_type)(self.context, self.ir, array).data

    def address(self, base: Value, offset: Value | int) -> Value:
        return self.ir.gep(base, [I64(offset) if isinstance(offset, int) else offset])

    def load(self, base: Value, offset: Value | int, lanes: int) -> Value:
        vector = ir.VectorType(base.type.pointee, lanes)
        pointer = self.ir.bitcast(self.address(base, offset), vector.as_pointer())
        return self.ir.load(pointer, align=1)

    def store(self, vector: Value, base: Value, offset: Value | int) -> None:
        pointer = self.ir.bitcast(self.address(base, offset), vector.type.as_pointer())
        self.ir.store(vector, pointer, align=1)

    def splat(self, scalar: Value, lanes: int) -> Value:
        first = self.ir.insert_element(ir.VectorType(scalar.type, lanes)(None), scalar, I32(0))
        return self.pick(first, [0] * lanes)

    def broadcast(self, base: Value, offset: Value | int, lanes: int) -> Value:
        return self.splat(self.ir.load(self.address(base, offset)), lanes)

    def pick(self, vector: Value, lanes: Sequence[int]) -> Value:
        return self.ir.shuffle_vector(vector, vector, ir.VectorType(I32, len(lanes))(list(lanes)))

    def neighbours(self, vector: Value) -> tuple[Value, Value]:
        """The even lanes and the odd lanes."""
        count = vector.type.count
        return self.pick(vector, range(0, count, 2)), self.pick(vector, range(1, count, 2))

    def view(self, vector: Value, element: Any) -> Value:
        """The same bits as lanes of another integer type."""
        bits = vector.type.count * vector.type.element.width
        return self.ir.bitcast(vector, ir.VectorType(element, bits // element.width))

    def variable(self, value: Value) -> Value:
        """A slot that LLVM will keep in a register."""
        slot = cgutils.alloca_once(self.ir, value.type)
        self.ir.store(value, slot)
        return slot

    @contextmanager
    def tile_loop(self, count: Value) -> Iterator[Value]:
        """Gives the index. With 16 registers it is never unrolled, as the sums would then spill."""
        with cgutils.for_range(self.ir, count) as loop:
            yield loop.index
            latch, module = self.ir.block, self.ir.module
        if TARGET.registers == 16:
            rolled = module.add_metadata(["llvm.loop.unroll.disable"])
            hints = ir.MDValue(module, [rolled], name=str(len(module.metadata)))
            hints.operands = hints, rolled  # a loop's hints begin with themselves
            latch.terminator.set_metadata("llvm.loop", hints)

    def apart(self, emit: Callable[..., Value], *arguments: Value) -> Value:
        """`emit(emitter, *arguments)`, which gives an I64.

        With 16 registers that is a function of its own. Inside a large one, LLVM keeps other
        values in registers and spills a tile's sums, which halves its rate.
        """
        if TARGET.registers > 16:
            return emit(self, *arguments)
        module, kind = self.ir.module, ir.FunctionType(I64, [value.type for value in arguments])
        function = ir.Function(module, kind, module.get_unique_name("tile"))
        function.linkage = "internal"
        function.attributes.add("noinline")
        inner = Emitter(self.context, ir.IRBuilder(function.append_basic_block()))
        inner.ir.ret(emit(inner, *function.args))
        return self.ir.call(function, arguments)

    def call(self, name: str, returns: Any, *arguments: Value) -> Value:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.ir.module, signature, name)
        return self.ir.call(function, arguments)

    def math(self, name: str, *arguments: Value) -> Value:
        """An LLVM function such as `fma`, whose result has the type of its arguments."""
        kind = arguments[0].type
        if isinstance(kind, ir.VectorType):
            suffix = f"v{kind.count}{kind.element.intrinsic_name}"
        else:
            suffix = kind.intrinsic_name
        return self.call(f"llvm.{name}.{suffix}", kind, *arguments)

    def prefetch(self, base: Value, bytes_on: Value) -> None:
        """Ask for a line to be brought into the second-level cache. Any address is safe."""
        address = self.address(self.ir.bitcast(base, I8.as_pointer()), bytes_on)
        self.call("llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(2), I32(1))

    def allow_wide_vectors(self, bits: int) -> None:
        """Without this, LLVM may split 512-bit vectors on CPUs tuned to prefer 256."""
        set.add(self.ir.function.attributes, f'"min-legal-vector-width"="{bits}"')
