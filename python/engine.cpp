// keener._engine: Session for Python. The package's Python files give it ONNX Runtime's manners.
#include "engine.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <deque>

#include "api/devices.h"
#include "arrays.h"
#include "base/error.h"
#include "formats/source_log.h"
#include "keener/keener.h"
#include "without_gil.h"

namespace nb = nanobind;

namespace keener {
namespace {

template <typename Owner>
auto text_of(std::string Owner::* member) {
  return [member](const Owner& owner) { return to_python(owner.*member); };
}

const char* class_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::file: return "FileError";
    case ErrorKind::invalid_model: return "InvalidModelError";
    case ErrorKind::invalid_input: return "InvalidInputError";
    case ErrorKind::unsupported: return "UnsupportedError";
    case ErrorKind::out_of_memory: return "OutOfMemoryError";
    case ErrorKind::cancelled: return "CancelledError";
    case ErrorKind::device: return "DeviceError";
  }
  return "Error";
}

void set_error(ErrorKind kind, std::string_view message) {
  const nb::object type = nb::module_::import_("keener._errors").attr(class_name(kind));
  PyErr_SetObject(type.ptr(), to_python(message).ptr());
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    set_error(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    set_error(ErrorKind::out_of_memory, "there is not enough memory");
  }
}

std::vector<Tensor> run_until_stopped(const Session& session, const Feeds& feeds,
                                      nb::handle is_terminated) {
  // Taking the GIL can mean waiting for another thread, so a run does it seldom.
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds interval(200);
  Clock::time_point next_look = Clock::now() + interval;
  WithoutGil unlocked;
  const auto should_stop = [&] {
    return Clock::now() >= next_look && unlocked.with_gil([&] {
      next_look = Clock::now() + interval;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      return !is_terminated.is_none() && nb::cast<bool>(is_terminated());
    });
  };
  return session.run(feeds, std::ref(should_stop));
}

/// `inputs` holds (name, DataType, an array or a list of them). `is_terminated` may be None.
nb::list run(const Session& session, const nb::list& inputs, nb::handle is_terminated) {
  std::deque<Loan> loans;
  Feeds feeds;
  for (const nb::handle input : inputs) {
    const auto type = nb::cast<DataType>(input[1]);
    Tensor& value = feeds[nb::cast<std::string>(input[0])];
    if (!nb::isinstance<nb::list>(input[2])) {
      value = loans.emplace_back(input[2]).tensor(type);
      continue;
    }
    std::vector<Tensor> items;
    for (const nb::handle item : input[2]) items.push_back(loans.emplace_back(item).tensor(type));
    value = Tensor::sequence(type, std::move(items));
  }

  std::vector<Tensor> results = run_until_stopped(session, feeds, is_terminated);
  nb::list values;
  for (Tensor& result : results) values.append(to_value(std::move(result)));
  return values;
}

void bind_descriptions(nb::module_& module) {
  nb::enum_<DataType> types(module, "DataType");
  for (int code = 0; code <= static_cast<int>(DataType::boolean); ++code) {
    const auto type = static_cast<DataType>(code);
    types.value(std::string(name_of(type)).c_str(), type);
  }
  nb::class_<Dimension>(module, "Dimension")
      .def_ro("size", &Dimension::size)
      .def_prop_ro("name", text_of(&Dimension::name));
  nb::class_<TensorSpec>(module, "TensorSpec")
      .def_prop_ro("name", text_of(&TensorSpec::name))
      .def_ro("type", &TensorSpec::type)
      .def_ro("shape", &TensorSpec::shape)
      .def_ro("is_sequence", &TensorSpec::is_sequence)
      .def_ro("is_optional", &TensorSpec::is_optional);
  nb::class_<Metadata>(module, "Metadata")
      .def_prop_ro("producer", text_of(&Metadata::producer))
      .def_prop_ro("graph_name", text_of(&Metadata::graph_name))
      .def_prop_ro("domain", text_of(&Metadata::domain))
      .def_prop_ro("description", text_of(&Metadata::description))
      .def_ro("version", &Metadata::version)
      .def_prop_ro("properties", [](const Metadata& metadata) {
        nb::dict properties;
        for (const auto& [key, value] : metadata.properties) {
          properties[to_python(key)] = to_python(value);
        }
        return properties;
      });
}

void bind_session(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def("__init__",
           [](Options* self, int threads, const std::string& device, const std::string& precision,
              const std::filesystem::path& bank) {
             new (self) Options{
                 .threads = threads, .device = device, .precision = precision, .bank = bank};
           })
      .def_rw("memory_limit", &Options::memory_limit)
      .def("precision_notice", precision_notice)
      .def("add_operator", add_operator);
  nb::class_<Session>(module, "Session")
      .def_static("from_file",
                  [](const std::filesystem::path& model, const Options& options) {
                    const WithoutGil unlocked;
                    const SourceLog log;
                    Session session(model, options);
                    return std::pair(std::move(session), log.stamps());
                  })
      .def_static("from_bytes",
                  [](nb::handle model, const Options& options) {
                    const Loan loan(model);
                    const WithoutGil unlocked;
                    return Session::from_bytes(loan.bytes(), options);
                  })
      .def_prop_ro("inputs", &Session::inputs)
      .def_prop_ro("outputs", &Session::outputs)
      .def_prop_ro("metadata", &Session::metadata)
      .def("run", run, nb::arg(), nb::arg().none());
}

}  // namespace

nb::str to_python(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::list to_python(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_python(text));
  return list;
}

}  // namespace keener

NB_MODULE(_engine, module) {
  // Sessions that are still alive at exit are the program's business.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(keener::translate);
  module.def("version", keener::version);
  module.def("stamp_of", keener::stamp_of);
  keener::bind_descriptions(module);
  keener::bind_session(module);
  keener::bind_converter(module);
  keener::bind_quantizer(module);
  keener::bind_tuner(module);
}
