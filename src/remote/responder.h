// The links between a host's tuner and a device's rig:
//
//     remote rig ─▶ stream ═gRPC═▶ agent ─▶ supervisor ═socket═▶ worker ─▶ rig responder ─▶ rig
#pragma once

#include "remote/agent.pb.h"

namespace keener::remote {

/// Answers one job's requests, in order. A failure is an Error or a CandidateFailure.
class Responder {
 public:
  Responder() = default;
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  virtual ~Responder() = default;

  virtual wire::Reply answer(const wire::Request& request) = 0;
};

/// For a catch block: the exception, as a reply that another process can throw again.
wire::Reply current_failure();

/// The responder's answer, or its failure as a reply. An answer too large to send is a failure.
wire::Reply reply_to(const wire::Request& request, Responder& responder);

/// Returns the reply, or throws the failure that it holds.
wire::Reply unless_failed(wire::Reply reply);

}  // namespace keener::remote
