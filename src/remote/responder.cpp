#include "remote/responder.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "remote/limits.h"
#include "tune/rig.h"

namespace keener::remote {
namespace {

using Failure = wire::Failure;

struct KindPair {
  ErrorKind ours;
  Failure::Kind sent;
};

constexpr std::array kinds{KindPair{ErrorKind::file, Failure::SYSTEM},
                           KindPair{ErrorKind::invalid_model, Failure::INVALID_MODEL},
                           KindPair{ErrorKind::invalid_input, Failure::INVALID_INPUT},
                           KindPair{ErrorKind::unsupported, Failure::UNSUPPORTED},
                           KindPair{ErrorKind::out_of_memory, Failure::OUT_OF_MEMORY},
                           KindPair{ErrorKind::device, Failure::DEVICE}};

wire::Reply failure_of(Failure::Kind kind, const char* message) {
  wire::Reply reply;
  reply.mutable_failure()->set_kind(kind);
  reply.mutable_failure()->set_message(message);
  return reply;
}

}  // namespace

wire::Reply current_failure() {
  try {
    throw;
  } catch (const CandidateFailure& failure) {
    return failure_of(Failure::CANDIDATE, failure.what());
  } catch (const Error& error) {
    const auto* const pair = std::ranges::find(kinds, error.kind(), &KindPair::ours);
    return failure_of(pair != kinds.end() ? pair->sent : Failure::SYSTEM, error.what());
  } catch (const std::bad_alloc&) {
    return failure_of(Failure::OUT_OF_MEMORY, "there is not enough memory");
  } catch (const std::exception& error) {
    return failure_of(Failure::SYSTEM, error.what());
  }
}

wire::Reply reply_to(const wire::Request& request, Responder& responder) {
  try {
    wire::Reply reply = responder.answer(request);
    require_at_most(static_cast<int64_t>(reply.ByteSizeLong()), max_message_bytes,
                    "bytes in the reply");
    return reply;
  } catch (const std::exception&) {
    return current_failure();
  }
}

wire::Reply unless_failed(wire::Reply reply) {
  if (!reply.has_failure()) return reply;
  const Failure& failure = reply.failure();
  if (failure.kind() == Failure::CANDIDATE) throw CandidateFailure(failure.message());
  const auto* const pair = std::ranges::find(kinds, failure.kind(), &KindPair::sent);
  throw Error(pair != kinds.end() ? pair->ours : ErrorKind::file, failure.message());
}

}  // namespace keener::remote
