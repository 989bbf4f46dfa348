"""Connections. As in PythonQt, one keeps its slot alive, and a slot's exception goes no further."""

import inspect
import itertools
import sys
from collections import defaultdict

_KEY = "rigConnections"
_keys = itertools.count(1)
_connections = defaultdict(dict)  # by an object's key and a signal's name: (signature, slot)


def parameters(signature):
    return [each for each in signature.partition("(")[2][:-1].split(",") if each]


def connections(raw, name, relay):
    """The list of a signal's connections. When it is new, ``relay`` is given its dispatcher."""
    if raw.property(_KEY) is None:
        raw.setProperty(_KEY, next(_keys))
    key = raw.property(_KEY)
    if name not in _connections[key]:
        _connections[key][name] = []
        relay(lambda *arguments: _dispatch(key, name, arguments))
    return _connections[key][name]


def emit(raw, signature, *arguments):
    """Send a signal of a stand-in."""
    if not raw.signalsBlocked():
        _dispatch(raw.property(_KEY), signature.partition("(")[0], arguments, signature)


def forget():
    _connections.clear()


def call(slot, *arguments):
    """With as many of the arguments as a plain function declares, those with defaults included."""
    function = slot.__func__ if inspect.ismethod(slot) else slot
    if inspect.isfunction(function) and not function.__code__.co_flags & inspect.CO_VARARGS:
        arguments = arguments[: function.__code__.co_argcount - inspect.ismethod(slot)]
    try:
        slot(*arguments)
    except Exception:
        sys.excepthook(*sys.exc_info())


def _dispatch(key, name, arguments, only=None):
    for signature, slot in [*_connections.get(key, {}).get(name, ())]:
        if only in (None, signature):
            call(slot, *arguments[: len(parameters(signature))])
