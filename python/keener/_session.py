"""InferenceSession, and what it says about its model."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from numpy.typing import ArrayLike

from keener import _engine
from keener._arrays import to_feed, to_sequence_feed, viewed_as
from keener._custom import Adapter, CustomOperator
from keener._engine_options import engine_options
from keener._errors import CancelledError, InvalidInputError, UnsupportedError
from keener._options import (
    CPU_PROVIDER,
    Provider,
    RunOptions,
    SessionOptions,
    warn_of_unmet_wishes,
)
from keener._source import FilesOnDisk, Source, load, load_parcel

# Where ONNX's name for a type differs from NumPy's.
_ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}
_PICKLE_VERSION = 1


@dataclass(frozen=True)
class NodeArg:
    """A model's input or output."""

    name: str
    type: str
    """Such as "tensor(float)"."""
    shape: list[Any]
    """Each a size, the name of an open size, or None. Empty where even the rank is unknown."""


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


class InferenceSession:
    """A loaded model. Running it never reads its file, and many threads may run it at once.

    A pickle of it carries the model's files, and so loads on any machine.
    """

    # A pickle makes these anew, and keeps whatever else a subclass or a caller has added.
    __slots__ = (
        "__dict__",
        "__weakref__",
        "_adapters",
        "_bfloat16_places",
        "_input_types",
        "_options",
        "_output_places",
        "_sequences",
        "_session",
        "_settings",
        "_source",
    )

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
        *,
        threads: int | None = None,
        device: str = "cpu",
        precision: str = "f32",
        bank: str | os.PathLike[str] | None = None,
        memory_limit: int = 0,
        operators: Sequence[CustomOperator] = (),
    ) -> None:
        """`threads` overrides `sess_options.intra_op_num_threads`; 0 means all that are allowed.

        `bank` is the folder of tuned schedules; by default TUNE_BANK_PATH, or ~/.cache/keener.
        `memory_limit` is the most bytes that one run's tensors may take; 0 means the machine's.
        """
        self._options = sess_options or SessionOptions()
        warn_of_unmet_wishes(self._options, providers or ())
        if threads is None:
            threads = self._options.intra_op_num_threads
        self._settings: dict[str, Any] = {
            "threads": threads,
            "device": device,
            "precision": precision,
            "bank": bank,
            "memory_limit": memory_limit,
            "operators": list(operators),
        }
        session, self._source = load(path_or_bytes, self._engine_options(**self._settings))
        self._adopt(session)

    def __copy__(self) -> Self:
        """It shares the loaded model."""
        twin = object.__new__(type(self))
        twin._set_attributes(self._attributes())
        return twin

    def __getstate__(self) -> dict[str, Any]:
        source = self._source
        own = InferenceSession.__slots__
        return {
            "version": _PICKLE_VERSION,
            "model": source.parcel() if isinstance(source, FilesOnDisk) else source,
            "settings": self._settings,
            "sess_options": self._options,
            "attributes": {
                name: one for name, one in self._attributes().items() if name not in own
            },
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise UnsupportedError("this session was pickled by a later Keener")
        self._set_attributes(state["attributes"])
        self._source = state["model"]
        self._settings = state["settings"]
        self._options = state["sess_options"]
        self._adopt(load_parcel(state["model"], self._engine_options(**self._settings)))

    def _attributes(self) -> dict[str, Any]:
        _, slots = cast(tuple[Any, dict[str, Any]], object.__getstate__(self))
        return vars(self) | slots

    def _set_attributes(self, attributes: Mapping[str, Any]) -> None:
        for name, value in attributes.items():
            object.__setattr__(self, name, value)

    def _engine_options(
        self, *, memory_limit: int, operators: Sequence[CustomOperator], **common: Any
    ) -> _engine.Options:
        options = engine_options(**common, caller_depth=2)
        if not 0 <= memory_limit <= sys.maxsize:
            raise InvalidInputError(f"the memory limit cannot be {memory_limit} bytes")
        options.memory_limit = memory_limit
        self._adapters = [Adapter(definition) for definition in operators]
        for adapter in self._adapters:
            options.add_operator(adapter.definition.name, adapter)
        return options

    def _adopt(self, session: _engine.Session) -> None:
        self._session = session
        outputs = list(enumerate(self._session.outputs))
        self._input_types = {spec.name: spec.type for spec in self._session.inputs}
        self._sequences = {spec.name for spec in self._session.inputs if spec.is_sequence}
        self._output_places = {spec.name: place for place, spec in outputs}
        self._bfloat16_places = [
            place for place, spec in outputs if spec.type is _engine.DataType.bfloat16
        ]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike | None],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """One inference, without the GIL. Returns the named outputs, or all of them for None.

        A sequence is a list of arrays, and an absent optional is None.
        The inputs are read in place, so other threads must leave them alone meanwhile.
        """
        places = self._places_of(output_names) if output_names else None
        types = self._input_types
        feeds = [
            to_sequence_feed(name, value, types[name])
            if name in self._sequences
            else to_feed(name, value, types.get(name))
            for name, value in input_feed.items()
            if value is not None
        ]
        if run_options and run_options.terminate:
            raise CancelledError("the run was cancelled")
        results = self._session.run(feeds, (lambda: run_options.terminate) if run_options else None)
        for place in self._bfloat16_places:
            results[place] = viewed_as(_engine.DataType.bfloat16, results[place])
        return results if places is None else [results[place] for place in places]

    def get_inputs(self) -> list[NodeArg]:
        return [_describe(spec) for spec in self._session.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_describe(spec) for spec in self._session.outputs]

    def get_modelmeta(self) -> ModelMetadata:
        metadata = self._session.metadata
        return ModelMetadata(
            producer_name=metadata.producer,
            graph_name=metadata.graph_name,
            domain=metadata.domain,
            description=metadata.description,
            version=metadata.version,
            custom_metadata_map=metadata.properties,
        )

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU_PROVIDER: {}}

    def set_providers(
        self,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
    ) -> None:
        """Changes nothing: the device is chosen when the session is made."""
        warn_of_unmet_wishes(SessionOptions(), providers or ())

    def get_session_options(self) -> SessionOptions:
        return self._options

    def _places_of(self, names: Sequence[str]) -> list[int]:
        if isinstance(names, str):
            raise InvalidInputError(f"output_names must be a list, such as [{names!r}]")
        try:
            return [self._output_places[name] for name in names]
        except KeyError as missing:
            known = ", ".join(map(repr, self._output_places))
            raise InvalidInputError(
                f"the model has no output {missing}; its outputs are {known}"
            ) from None


def _describe(spec: _engine.TensorSpec) -> NodeArg:
    type_name = _ONNX_TYPE_NAMES.get(spec.type.name, spec.type.name)
    shape = [(axis.name or None) if axis.size is None else axis.size for axis in spec.shape or ()]
    described = f"seq(tensor({type_name}))" if spec.is_sequence else f"tensor({type_name})"
    return NodeArg(spec.name, f"optional({described})" if spec.is_optional else described, shape)
