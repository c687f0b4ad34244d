// keener certs: the keys for remote tuning.
#include <fmt/core.h>

#include "cli/address_flag.h"
#include "cli/command.h"
#include "cli/remote/password.h"
#include "cli/table.h"
#include "net/import.h"
#include "net/store.h"

namespace keener::cli {
namespace {

void require(bool is_given, std::string_view flag) {
  if (!is_given) throw UsageError(fmt::format("{} is required", flag));
}

Flags::Parser machine_parser(std::optional<net::Address>& target) {
  return [&target](const std::string& text) {
    target = parse_address(text);
    if (target->is_wildcard()) throw UsageError("expected the address that the other side sees");
  };
}

class Create : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"certs create", "Make a CA, and a key and certificate for the host and the device",
            "certs create --host-ip 192.168.1.1 --device-ip 192.168.1.2 -o certs",
            "Make or import the keys for remote tuning"};
  }

  void declare(Flags& flags) override {
    flags.single({"--host-ip", "ADDRESS", "The machine that runs tune, as the device sees it"},
                 machine_parser(host_));
    flags.single({"--device-ip", "ADDRESS", "The machine that runs the agent"},
                 machine_parser(device_));
    flags.text({"-o,--output", "DIR", "Where to put them (default: ~/.config/keener/certs)"},
               folder_);
  }

  [[nodiscard]] Report execute() const override {
    require(host_.has_value(), "--host-ip");
    require(device_.has_value(), "--device-ip");
    const std::filesystem::path folder = net::certs_folder(folder_);
    const net::IdentityPair pair = net::issue_identities({*host_}, {*device_});
    net::save_pair(folder, pair);

    const std::string host = folder / "host";
    const std::string device = folder / "device";
    const std::string expiry = net::expiry_text(pair.host.chain);
    return {fmt::format("Made '{0}' for {1} and '{2}' for {3}, valid until {4}.\n"
                        "Copy '{2}' to the device, and then run\n"
                        "  there:  keener agent --ip {3} --certs device\n"
                        "  here:   keener tune MODEL --ip {3} --certs '{0}'\n",
                        printable(host), host_->text(), printable(device), device_->text(), expiry),
            {{"host", host}, {"device", device}, {"expires", expiry}}};
  }

 private:
  std::optional<net::Address> host_;
  std::optional<net::Address> device_;
  std::string folder_;
};

class Import : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"certs import", "Store this machine's key and certificates, made with openssl",
            "certs import --private_key key.pem --public_cert cert.pem --ca_cert ca.pem"};
  }

  void declare(Flags& flags) override {
    flags.text({"--private_key", "FILE", "This machine's key, encrypted or not"}, key_);
    flags.text({"--public_cert", "FILE", "Its certificate, with an IP subjectAltName"},
               certificate_);
    flags.text({"--ca_cert", "FILE", "The CA that signed both machines' certificates"}, authority_);
    flags.text({"--certs", "DIR", "Where to store them (default: ~/.config/keener/certs)"},
               folder_);
  }

  [[nodiscard]] Report execute() const override {
    require(!key_.empty(), "--private_key");
    require(!certificate_.empty(), "--public_cert");
    require(!authority_.empty(), "--ca_cert");
    const std::filesystem::path folder = net::certs_folder(folder_);
    const net::Identity identity =
        net::import_identity({key_, certificate_, authority_}, ask_password);
    const std::string file = net::save_identity(folder, identity);

    const std::vector<net::Address> addresses = net::certified_addresses(identity.chain);
    Json::Array texts;
    for (const net::Address& address : addresses) texts.emplace_back(address.text());
    const std::string expiry = net::expiry_text(identity.chain);
    return {
        fmt::format("Load cert, password, and key successfully.\n"
                    "The certificate is for {}, until {}.\n"
                    "The key is stored decrypted in '{}', with mode 0600. No password is stored.\n",
                    net::addresses_text(addresses), expiry, printable(file)),
        {{"file", file}, {"addresses", texts}, {"expires", expiry}}};
  }

 private:
  std::string key_;
  std::string certificate_;
  std::string authority_;
  std::string folder_;
};

}  // namespace

void add_certs(Commands& commands) {
  commands.push_back(std::make_unique<Create>());
  commands.push_back(std::make_unique<Import>());
}

}  // namespace keener::cli
