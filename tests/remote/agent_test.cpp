// Hosts and agents in one process, over gRPC on loopback, with real workers.
#include "remote/agent.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "base/scratch.h"
#include "net/issue.h"
#include "remote/agent.grpc.pb.h"
#include "remote/remote_rig.h"
#include "remote/samples.h"
#include "remote/stream.h"

namespace keener::remote {
namespace {

using Kind = Error::Kind;
using std::chrono::days;
using testing::HasSubstr;

const net::Address loopback = net::Address::parse("127.0.0.1");
const net::Validity expired{days(-9), days(-1)};

class Bench {
 public:
  explicit Bench(net::IdentityPair pair = net::issue_identities({loopback}, {loopback}),
                 const net::Address& address = loopback, double seconds = 120)
      : host(std::move(pair.host)),
        agent({address, 0, pair.device, {ample_memory, seconds}, [](const std::string&) {}}) {}

  [[nodiscard]] std::unique_ptr<Rig> connect(std::function<bool()> interrupted = {}) const {
    return make_remote_rig(open_stream(loopback, agent.port(), host, std::move(interrupted)), {},
                           "agent");
  }

  [[nodiscard]] auto connecting() const {
    return [this] { std::ignore = connect(); };
  }

  net::Identity host;
  Agent agent;
};

void time_with(Rig& rig, const std::string& key) { rig.time(std::vector{Choices{{key, {}}}}, {}); }

auto blames_candidate(const std::string& words) {
  return testing::ThrowsMessage<CandidateFailure>(HasSubstr(words));
}

TEST(Agent, OutlivesItsWorkersAndKeepsTheSpecimen) {
  const Bench bench;
  const std::unique_ptr<Rig> rig = bench.connect();
  rig->load(mixed_specimen());
  const std::string key = rig->survey({}).sites.at(0).key;

  EXPECT_THAT([&] { time_with(*rig, "crash"); }, blames_candidate("the worker died (Aborted)"));
  EXPECT_THAT([&] { rig->check({{"crash", {}}}, key); }, blames_candidate("the worker died"));
  EXPECT_THAT([&] { time_with(*rig, "throw"); }, blames_candidate("as asked"));
#ifndef __SANITIZE_ADDRESS__
  EXPECT_THAT([&] { time_with(*rig, "allocate"); }, blames_candidate("the limit is 512 MiB"));
#endif
  EXPECT_THAT([&] { rig->survey({{"crash", {}}}); }, refuses(Kind::file, "the worker died"));
  EXPECT_TRUE(rig->check({}, key));
}

TEST(Agent, BlamesNoCandidateForOneDeath) {
  const ScratchFolder scratch;
  scratch.write("fuse", "");
  const Bench bench;
  const std::unique_ptr<Rig> rig = bench.connect();
  rig->load(mixed_specimen());
  EXPECT_NO_THROW(time_with(*rig, scratch.path() / "fuse"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path() / "fuse"));
}

TEST(Agent, EndsAWorkerThatHangs) {
  const Bench bench(net::issue_identities({loopback}, {loopback}), loopback, 3);
  const std::unique_ptr<Rig> rig = bench.connect();
  rig->load(mixed_specimen());
  EXPECT_THAT([&] { time_with(*rig, "hang"); }, blames_candidate("the limit of 3 s"));
  EXPECT_NO_THROW(time_with(*rig, "nothing"));
}

TEST(Agent, HasOneJobAtATimeAndIsFreedByAHostThatGivesUp) {
  const Bench bench;
  const std::unique_ptr<Rig> first = bench.connect([] { return true; });
  EXPECT_THAT(bench.connecting(), refuses(Kind::file, "busy"));
  first->load(mixed_specimen());
  EXPECT_THAT([&] { time_with(*first, "hang"); }, refuses(Kind::file, "stopped while waiting"));
  for (int job = 0; job < 3; ++job) EXPECT_NO_THROW(bench.connecting()());
}

TEST(Agent, RefusesAMalformedOrEnormousModelAndGoesOn) {
  const Bench bench;
  std::unique_ptr<Responder> owner = open_stream(loopback, bench.agent.port(), bench.host, {});
  Responder& stream = *owner;
  const std::unique_ptr<Rig> rig = make_remote_rig(std::move(owner), {}, "agent");
  wire::Request request;
  request.set_specimen("\xff not a specimen");
  EXPECT_THAT([&] { stream.answer(request); }, refuses(Kind::invalid_input, "malformed"));

  GraphBuilder builder;
  builder.output(op("Tile", {builder.input({1, 1}), builder.list({1 << 20, 1 << 20})}));
  EXPECT_THAT([&] { rig->load(specimen_of(builder)); },
              refuses(Kind::out_of_memory, "4194305 MiB; the limit is 512 MiB"));
  rig->load(mixed_specimen());
  EXPECT_NO_THROW(time_with(*rig, "nothing"));
}

TEST(Agent, ChecksTheHostsAddress) {
  const Bench bench(net::issue_identities({net::Address::parse("10.1.2.3")}, {loopback}));
  EXPECT_THAT(bench.connecting(),
              refuses(Kind::invalid_input, "from 127.0.0.1, but its certificate is for 10.1.2.3"));
}

TEST(Agent, AHostLearnsWhichCertificateIsAtFault) {
  EXPECT_THAT(Bench(net::issue_identities({loopback}, {loopback, expired})).connecting(),
              refuses(Kind::file, "its certificate expired on"));
  EXPECT_THAT(Bench(net::issue_identities({loopback, expired}, {loopback})).connecting(),
              refuses(Kind::file, "it refused this host's certificate"));

  Bench bench;
  const std::string trusted = bench.host.authorities;
  bench.host = net::issue_identities({loopback}, {loopback}).host;
  EXPECT_THAT(bench.connecting(), refuses(Kind::file, "its certificate was signed by another CA"));
  bench.host.authorities = trusted;
  EXPECT_THAT(bench.connecting(), refuses(Kind::file, "it refused this host's certificate"));
}

/// As a client that makes none of the host's own checks.
grpc::Status call_directly(const Bench& bench,
                           const std::shared_ptr<grpc::ChannelCredentials>& credentials,
                           const wire::Request& request = {}) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  wire::Agent::Stub stub(grpc::CreateCustomChannel("ipv4:" + loopback.with_port(bench.agent.port()),
                                                   credentials, arguments));
  grpc::ClientContext context;
  const auto call = stub.Job(&context);
  call->WriteLast(request, {});
  for (wire::Reply reply; call->Read(&reply);) {
  }
  return call->Finish();
}

TEST(Agent, TakesNoCallWithoutACertificateOrPastTheSizeLimit) {
  const Bench bench;
  const auto certified =
      grpc::SslCredentials({bench.host.authorities, bench.host.key, bench.host.chain});
  EXPECT_TRUE(call_directly(bench, certified).ok());
  EXPECT_EQ(call_directly(bench, grpc::InsecureChannelCredentials()).error_code(),
            grpc::UNAVAILABLE);
  EXPECT_EQ(call_directly(bench, grpc::SslCredentials({bench.host.authorities})).error_code(),
            grpc::UNAVAILABLE);

  wire::Request enormous;
  enormous.set_specimen(std::string(max_message_bytes, '\0'));
  EXPECT_THAT(call_directly(bench, certified, enormous).error_message(), HasSubstr("vs. 67108864"));
  EXPECT_NO_THROW(bench.connecting()());
}

}  // namespace
}  // namespace keener::remote
