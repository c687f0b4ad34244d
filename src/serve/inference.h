// One request on its way through the server.
#pragma once

#include <functional>

#include "serve/request.h"
#include "serve/service.h"

namespace keener::serve {

/// A protocol calls `accept`, fills in the inputs, and calls `submit`. If either throws, or reading
/// fails, it calls `give_up`.
class Inference : public Job, public std::enable_shared_from_this<Inference> {
 public:
  /// They are called on any thread.
  struct Handlers {
    std::function<void(const Reply&)> encode;
    /// Always, and last. With nothing if `encode` has been called and has not thrown.
    std::function<void(const std::optional<Failure>&)> done;
  };

  /// Throws if the model is not being served. Timeouts count from `arrival`.
  Inference(Service& service, std::string_view model_name, std::string_view version, Time arrival);

  /// Throws unless the request suits the model. `give_up_at` is the transport's own deadline.
  void accept(Request request, Time give_up_at = never);
  /// Throws if `submit` would refuse it now.
  void check_admission() { service_.scheduler.check(*this); }
  [[nodiscard]] std::vector<Request::Input>& request_inputs() { return request_.inputs; }
  [[nodiscard]] const Signature& signature() const { return model_->signature; }
  [[nodiscard]] Time arrival() const { return arrival_; }

  void submit(Handlers handlers);
  /// Counts a failure that came before it was taken.
  void give_up(const Failure& failure) const;
  /// For a client that has left. With `even_if_running` false, a run that has begun goes on.
  void abandon(bool even_if_running);

 private:
  void finish(Outcome outcome) noexcept override;
  void set_terms(Time give_up_at);
  void log_request(Duration waited, bool has_failed) const;

  Service& service_;
  std::shared_ptr<const ServedModel> model_;
  Request request_;
  Handlers handlers_;
  Time arrival_;
  Time submitted_;
};

}  // namespace keener::serve
