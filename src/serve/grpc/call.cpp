#include "serve/grpc/call.h"

#include "formats/data/text.h"

namespace keener::serve {
namespace {

grpc::StatusCode code_of(Status status) {
  switch (status) {
    case Status::bad_request: return grpc::INVALID_ARGUMENT;
    case Status::unauthenticated: return grpc::UNAUTHENTICATED;
    case Status::forbidden: return grpc::PERMISSION_DENIED;
    case Status::not_found: return grpc::NOT_FOUND;
    case Status::too_large: return grpc::RESOURCE_EXHAUSTED;
    case Status::unsupported: return grpc::UNIMPLEMENTED;
    case Status::unavailable: return grpc::UNAVAILABLE;
    case Status::cancelled: return grpc::CANCELLED;
    default: return grpc::INTERNAL;
  }
}

grpc::Status grpc_status(const Failure& failure) {
  // The message travels as a header, of which clients take 8 KiB, and a byte may become three.
  constexpr std::size_t longest = 2000;
  return {code_of(failure.status()), as_utf8(std::string_view(failure.what()).substr(0, longest))};
}

grpc::ByteBuffer buffer_of(std::string bytes) {
  auto* owned = new std::string(std::move(bytes));
  const grpc::Slice slice(
      owned->data(), owned->size(), [](void* text) { delete static_cast<std::string*>(text); },
      owned);
  return {&slice, 1};
}

std::string_view authorization_of(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find("authorization");
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

Time deadline_of(const grpc::ServerContext& context, Time now) {
  const auto left = context.deadline() - std::chrono::system_clock::now();
  return left < longest_wait ? now + left : never;
}

}  // namespace

GrpcCall::GrpcCall(Service& service, grpc::AsyncGenericService& calls,
                   grpc::ServerCompletionQueue& queue)
    : service_(service), queue_(queue) {
  context_.AsyncNotifyWhenDone(expect(ended_));
  calls.RequestCall(&context_, &stream_, &queue, &queue, expect(begun_));
}

void* GrpcCall::expect(Event& event) {
  ++awaited_;
  return &event;
}

void GrpcCall::deliver(void* tag, bool is_ok) {
  const auto [call, handle] = *static_cast<Event*>(tag);
  --call->awaited_;
  (call->*handle)(is_ok);
}

void GrpcCall::inspect(Time now) {
  if (now <= patience_ends_) return;
  patience_ends_ = never;
  context_.TryCancel();
}

void GrpcCall::on_begun(bool is_ok) {
  if (!is_ok) {
    awaited_ = 0;  // The server is stopping. A call that never began does not end.
    return;
  }
  has_begun_ = true;
  try {
    method_ = &find_method(context_.method());
    // Before any message is read, so that a stranger costs no memory.
    if (!method_->is_public) service_.gate.authenticate(authorization_of(context_));
    read_next();
  } catch (const Failure& failure) {
    finish(grpc_status(failure));
  }
}

void GrpcCall::read_next() {
  patience_ends_ = method_->is_stream ? never : Clock::now() + service_.settings.client_timeout;
  stream_.Read(&message_, expect(read_));
}

void GrpcCall::on_read(bool is_ok) {
  patience_ends_ = never;
  if (!is_ok || has_ended_) {
    return finish(method_->is_stream ? grpc::Status::OK
                                     : grpc::Status(grpc::INVALID_ARGUMENT, "no request came"));
  }
  is_busy_ = true;
  const Time now = Clock::now();
  grpc::Slice bytes;
  if (!message_.TrySingleSlice(&bytes).ok()) std::ignore = message_.DumpToSingleSlice(&bytes);
  message_.Clear();
  void* const tag = expect(answered_);
  inference_ =
      answer(service_, *method_, {reinterpret_cast<const char*>(bytes.begin()), bytes.size()},
             {now, deadline_of(context_, now)},
             [this, tag](std::string message, std::optional<Failure> failure) {
               const std::scoped_lock lock(mutex_);
               answer_ = std::move(message);
               failure_ = std::move(failure);
               alarm_.emplace().Set(&queue_, gpr_time_0(GPR_CLOCK_MONOTONIC), tag);
             });
}

void GrpcCall::on_answered(bool /*is_ok*/) {
  const std::scoped_lock lock(mutex_);
  inference_.reset();
  if (has_ended_) return;
  if (failure_) return finish(grpc_status(*failure_));
  charge_.emplace(service_.gate.memory).add_spent(answer_.size());
  patience_ends_ = Clock::now() + service_.settings.client_timeout;
  const grpc::ByteBuffer reply = buffer_of(std::move(answer_));
  if (method_->is_stream) {
    stream_.Write(reply, expect(written_));
  } else {
    stream_.WriteAndFinish(reply, {}, grpc::Status::OK, expect(finished_));
  }
}

void GrpcCall::on_written(bool is_ok) {
  on_finished(is_ok);
  if (is_ok && !has_ended_) read_next();
}

void GrpcCall::finish(const grpc::Status& status) {
  if (!has_ended_) stream_.Finish(status, expect(finished_));
}

void GrpcCall::on_finished(bool /*is_ok*/) {
  charge_.reset();
  is_busy_ = false;
  patience_ends_ = never;
}

void GrpcCall::on_ended(bool /*is_ok*/) {
  has_ended_ = true;
  if (inference_) inference_->abandon(/*even_if_running=*/true);
}

}  // namespace keener::serve
