#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "devices/vta/programs.h"

namespace keener::vta {
namespace {

constexpr int64_t case_memory_bytes = 16 << 20;

void write_pieces(const nlohmann::json& pieces, const Card& card) {
  for (const nlohmann::json& piece : pieces) {
    const std::string text = piece["base64"];
    std::vector<uint8_t> bytes(text.size());
    const int padded = EVP_DecodeBlock(bytes.data(), reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<int>(text.size()));
    bytes.resize(padded - std::ranges::count(text, '='));
    std::ranges::copy(bytes, card.memory(piece["addr"], std::ssize(bytes)).begin());
  }
}

std::vector<nlohmann::json> all_cases() {
  std::vector<nlohmann::json> cases;
  for (const auto& entry : std::filesystem::directory_iterator(KEENER_VTA_CASES)) {
    if (entry.path().extension() == ".json")
      cases.push_back(nlohmann::json::parse(read_file(entry)));
  }
  return cases;
}

void expect_case(const nlohmann::json& given, CardSettings settings, const kernels::Kernels& set) {
  settings.memory_bytes = case_memory_bytes;
  Card card(settings, set);
  const Card expected(settings, set);
  write_pieces(given["memory"], card);
  write_pieces(given["memory"], expected);
  write_pieces(given["expect"], expected);
  const auto is_as_expected = [&] {
    return std::memcmp(card.memory(0, 1).data(), expected.memory(0, 1).data(), case_memory_bytes) ==
           0;
  };
  ASSERT_FALSE(is_as_expected());
  card.run(given["insn_addr"], given["insn_count"]);
  EXPECT_TRUE(is_as_expected()) << given["name"] << " on " << set.name;
}

TEST(VtaCases, GiveTheReferenceSimulatorsBytesOnEveryInstructionSet) {
  const std::vector<nlohmann::json> cases = all_cases();
  ASSERT_EQ(cases.size(), 32);
  for (const nlohmann::json& given : cases) {
    for (const auto* set = kernels::supported_kernels(); *set != nullptr; ++set) {
      expect_case(given, {}, **set);
    }
    expect_case(given, {.speeds = {.units = Units::parallel}, .checks_races = true},
                best_kernels());
  }
}

TEST(VtaCases, EncodeToTheBitsThatTheyWereDecodedFrom) {
  for (const nlohmann::json& given : all_cases()) {
    const Card card({.memory_bytes = case_memory_bytes}, best_kernels());
    write_pieces(given["memory"], card);
    const std::span<const uint8_t> code = card.code(given["insn_addr"], given["insn_count"]);
    std::vector<uint8_t> again;
    for (std::size_t at = 0; at < code.size(); at += instruction_bytes) {
      encode(decode(code.subspan(at).first<instruction_bytes>()), again);
    }
    EXPECT_TRUE(std::ranges::equal(code, again)) << given["name"];
  }
}

TEST(VtaEncoding, RefusesWhatAFieldCannotHold) {
  EXPECT_THROW(code_of({gemm(1 << 14)}), Error);
  EXPECT_THROW(code_of({gemm(-1)}), Error);
  EXPECT_THROW(code_of({alu(Operation::add, 1 << 15)}), Error);
}

TEST(VtaDisassembler, ShowsEachFieldAndTheModule) {
  const Instruction padded = changed(move(Buffer::inputs, 3), [](Instruction& load) {
    load.transfer.y_pad = {1, 2};
    load.transfer.sram_base = 7;
  });
  EXPECT_EQ(disassemble(code_of({with(padded, {}, next),
                                 with(gemm(5), previous),
                                 with(alu(Operation::shift, -3), {}, next),
                                 with(move(Buffer::outputs, 0), previous),
                                 {.opcode = Opcode{6}},
                                 finish_line})),
            "     0  load     LOAD INP sram=7 dram=0x10000 size=1x3 stride=3 y_pad=1,2 x_pad=0,0"
            " push_next\n"
            "     1  compute  GEMM uops=0:1 loops=1x5 dst=0,1 src=0,0 wgt=0,0 pop_prev\n"
            "     2  compute  ALU SHR imm=-3 uops=0:1 loops=1x1 dst=0,1 src=0,0 push_next\n"
            "     3  store    STORE OUT nothing pop_prev\n"
            "     4  compute  opcode=6\n"
            "     5  compute  FINISH\n");
}

}  // namespace
}  // namespace keener::vta
