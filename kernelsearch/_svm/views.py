"""A numba type for contiguous arrays that is only an address and a shape.

numba's own arrays carry strides and an owner, and each index is tested for being negative. With
dozens of arrays in a few tuples, that takes much of the time both to compile and to run. A view
takes ``len``, one index and a slice of its first axis. None may be negative, and none is checked.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_TUPLES = (types.Tuple, types.UniTuple, types.NamedTuple, types.NamedUniTuple)


class View(types.Type):
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"View({dtype}, {ndim})")

    @property
    def item(self) -> types.Type:
        return self.dtype if self.ndim == 1 else View(self.dtype, self.ndim - 1)


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: View) -> None:
        shape = [(f"size_{axis}", types.intp) for axis in range(view.ndim)]
        super().__init__(manager, view, [("address", types.CPointer(view.dtype)), *shape])


def address_of(builder: Any, view: Any, offset: Any) -> Any:
    """Return the address of ``view.flat[offset]``."""
    return builder.gep(builder.extract_value(view, 0), [offset], inbounds=True)


def _locate(builder: Any, view: Any, index: Any) -> tuple[Any, list[Any]]:
    """Return the address and the shape of ``view[index]``."""
    shape = [builder.extract_value(view, field) for field in range(2, len(view.type))]
    for size in shape:
        index = builder.mul(index, size)
    return address_of(builder, view, index), shape


@type_callable(len)
def _type_len(_: Any) -> Any:
    return lambda view: types.intp if isinstance(view, View) else None


@lower_builtin(len, View)
def _len(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@type_callable(operator.getitem)
def _type_getitem(_: Any) -> Any:
    def result_type(view: Any, index: Any) -> Any:
        if not isinstance(view, View):
            return None
        return view if isinstance(index, types.SliceType) else view.item

    return result_type


@lower_builtin(operator.getitem, View, types.Integer)
def _getitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    address, shape = _locate(builder, arguments[0], index)
    if shape:
        return cgutils.pack_struct(builder, [address, *shape])
    return context.unpack_value(builder, signature.return_type, address)


@lower_builtin(operator.getitem, View, types.SliceType)
def _getslice(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    view, bounds = arguments
    start, stop = builder.extract_value(bounds, 0), builder.extract_value(bounds, 1)
    size = builder.extract_value(view, 1)
    stop = builder.select(builder.icmp_signed("<", stop, size), stop, size)
    address, shape = _locate(builder, view, start)
    return cgutils.pack_struct(builder, [address, builder.sub(stop, start), *shape])


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    return lambda view, index, value: types.none if isinstance(view, View) else None


@lower_builtin(operator.setitem, View, types.Integer, types.Number)
def _setitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    view, index_type, value_type = signature.args
    index = context.cast(builder, arguments[1], index_type, types.intp)
    value = context.cast(builder, arguments[2], value_type, view.dtype)
    builder.store(value, address_of(builder, arguments[0], index))
    return context.get_dummy_value()


def _copy(_: Any, source: View, target: View) -> Any:
    """Fill the one-dimensional ``target`` from the start of ``source``."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        source_address, target_address = (builder.extract_value(view, 0) for view in arguments)
        size, item_bytes = builder.extract_value(arguments[1], 1), target.dtype.bitwidth // 8
        cgutils.raw_memcpy(builder, target_address, source_address, size, item_bytes)
        return context.get_dummy_value()

    return types.none(target, target), build


def _viewed_type(kind: Any) -> Any:
    if isinstance(kind, _TUPLES):
        members = [_viewed_type(member) for member in kind.types]
        return types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))
    if isinstance(kind, types.Array):
        assert kind.layout == "C"
        return View(kind.dtype, kind.ndim)
    return kind


def _viewed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, _TUPLES):
        members = zip(kind.types, cgutils.unpack_tuple(builder, value), strict=True)
        values = [_viewed(context, builder, *member) for member in members]
        return context.make_tuple(builder, _viewed_type(kind), values)
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        return cgutils.pack_struct(
            builder, [array.data, *cgutils.unpack_tuple(builder, array.shape)]
        )
    return value


def _views(_: Any, values: Any) -> Any:
    """Return ``values`` with a view in place of each array, in nested tuples too."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _viewed(context, builder, values, arguments[0])

    return _viewed_type(values)(values), build


copy: Any = intrinsic(_copy)
views: Any = intrinsic(_views)
