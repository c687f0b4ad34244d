#include "formats/nnef/language/calculator.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "formats/nnef/language/lexer.h"

namespace keener::nnef {
namespace {

template <typename Number>
Number number_in(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  const std::string_view digits = is_negative ? without_leading_blanks(text.substr(1)) : text;
  const std::string joined = (is_negative ? "-" : "") + std::string(digits);
  Number number = 0;
  const char* end = joined.data() + joined.size();
  const auto [stop, problem] = std::from_chars(joined.data(), end, number);
  if (problem == std::errc::result_out_of_range) {
    fail(ErrorKind::invalid_model, "this number does not fit 64 bits");
  }
  // from_chars also takes "inf" and ".5".
  if (problem != std::errc() || stop != end || digits[0] < '0' || digits[0] > '9') {
    fail(ErrorKind::invalid_model, "'{:.40}' is not {}", text,
         std::is_integral_v<Number> ? "an integer" : "a number");
  }
  return number;
}

[[noreturn]] void fail_on_overflow() {
  fail(ErrorKind::invalid_model, "the result does not fit 64 bits");
}

int64_t integer_power(int64_t base, int64_t exponent) {
  if (base == 0 && exponent < 0) fail(ErrorKind::invalid_model, "division by zero");
  if (base == 0) return exponent == 0 ? 1 : 0;
  if (base == 1 || base == -1) return exponent % 2 == 0 ? 1 : base;
  int64_t power = exponent < 0 ? 0 : 1;
  for (; exponent > 0; --exponent) {
    if (__builtin_mul_overflow(power, base, &power)) fail_on_overflow();
  }
  return power;
}

int64_t arithmetic(char symbol, int64_t left, int64_t right) {
  if (symbol == '^') return integer_power(left, right);
  if (symbol == '/' && right == 0) fail(ErrorKind::invalid_model, "division by zero");
  if (symbol == '/' && right != -1) return left / right;
  int64_t result = 0;
  const bool overflows = symbol == '+'   ? __builtin_add_overflow(left, right, &result)
                         : symbol == '-' ? __builtin_sub_overflow(left, right, &result)
                                         : __builtin_mul_overflow(left, right, &result);
  if (overflows) fail_on_overflow();
  return result;
}

double arithmetic(char symbol, double left, double right) {
  switch (symbol) {
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    case '/': return left / right;
    default: return std::pow(left, right);
  }
}

template <typename Number>
Datum on_numbers(std::string_view symbol, Number left, Number right) {
  if (symbol == "<") return Datum(left < right);
  if (symbol == "<=") return Datum(left <= right);
  if (symbol == ">") return Datum(left > right);
  if (symbol == ">=") return Datum(left >= right);
  return Datum(arithmetic(symbol[0], left, right));
}

int64_t length_of(const Datum& sequence) {
  return sequence.is<std::string>() ? std::ssize(sequence.as<std::string>())
                                    : std::ssize(sequence.items());
}

double to_scalar(const Datum& datum) {
  if (datum.is<std::string>()) return number_in<double>(datum.as<std::string>());
  if (datum.is<bool>()) return datum.as<bool>() ? 1 : 0;
  return datum.is<double>() ? datum.as<double>() : static_cast<double>(datum.as<int64_t>());
}

int64_t to_integer(const Datum& datum) {
  if (datum.is<int64_t>()) return datum.as<int64_t>();
  if (datum.is<std::string>()) return number_in<int64_t>(datum.as<std::string>());
  const double whole = std::floor(to_scalar(datum));
  if (!(whole >= -0x1p63 && whole < 0x1p63)) fail_on_overflow();
  return static_cast<int64_t>(whole);
}

std::string with_a_point(std::string number) {
  if (number.find_first_of(".n") == std::string::npos) {
    number.insert(std::min(number.find('e'), number.size()), ".0");
  }
  return number;
}

std::string to_string(const Datum& datum) {
  if (datum.is<std::string>()) return datum.as<std::string>();
  if (datum.is<bool>()) return datum.as<bool>() ? "true" : "false";
  if (datum.is<int64_t>()) return std::to_string(datum.as<int64_t>());
  return with_a_point(fmt::format("{}", datum.as<double>()));
}

}  // namespace

std::string scalar_text(float value) { return with_a_point(fmt::format("{}", value)); }

Datum parse_literal(Primitive type, std::string_view text) {
  if (type == Primitive::integer) return Datum(number_in<int64_t>(text));
  if (type == Primitive::scalar) return Datum(number_in<double>(text));
  return type == Primitive::logical ? Datum(text == "true") : Datum(unquoted(text));
}

void Calculator::spend(int64_t steps) {
  if (steps > steps_left_) {
    fail(ErrorKind::unsupported, "working out the expressions passes the limit of {} steps",
         limits::steps);
  }
  steps_left_ -= steps;
}

Datum Calculator::unary(std::string_view symbol, const Datum& operand) {
  if (symbol == "+") return operand;
  if (symbol == "!") return Datum(!operand.as<bool>());
  if (operand.is<double>()) return Datum(-operand.as<double>());
  return Datum(arithmetic('-', 0, operand.as<int64_t>()));
}

bool Calculator::equal(const Datum& left, const Datum& right) {
  spend(1);
  if (left.is<Datum::Items>()) {
    return std::ranges::equal(left.items(), right.items(),
                              std::bind_front(&Calculator::equal, this));
  }
  if (left.is<std::string>()) {
    spend(length_of(left));
    return left.as<std::string>() == right.as<std::string>();
  }
  if (left.is<int64_t>() && right.is<int64_t>()) return left.as<int64_t>() == right.as<int64_t>();
  return to_scalar(left) == to_scalar(right);
}

bool Calculator::has_unknown(const Datum& datum) {
  spend(1);
  if (!datum.is<Datum::Items>()) return datum.is<Unknown>();
  return std::ranges::any_of(datum.items(), std::bind_front(&Calculator::has_unknown, this));
}

/// Joined to another, or repeated.
template <typename Sequence>
Datum Calculator::lengthened(const Sequence& left, const Datum& right) {
  Sequence result;
  const auto append = [&](const Sequence& part) {
    result.insert(result.end(), part.begin(), part.end());
  };
  if (right.is<Sequence>()) {
    spend(std::ssize(left) + length_of(right));
    append(left);
    append(right.as<Sequence>());
    return Datum(std::move(result));
  }
  const int64_t times = right.as<int64_t>();
  if (times < 0) fail(ErrorKind::invalid_model, "nothing can be repeated {} times", times);
  spend(std::ssize(left) * std::min(times, limits::steps + 1));
  for (int64_t i = 0; i < times && !left.empty(); ++i) append(left);
  return Datum(std::move(result));
}

Datum Calculator::binary(std::string_view symbol, const Datum& left, const Datum& right) {
  if (symbol == "==" || symbol == "!=" || symbol == "in") {
    if (has_unknown(left) || has_unknown(right)) return {};
    if (symbol != "in") return Datum(equal(left, right) == (symbol == "=="));
    return Datum(
        std::ranges::any_of(right.items(), [&](const Datum& item) { return equal(left, item); }));
  }
  if (symbol == "&&") return Datum(left.as<bool>() && right.as<bool>());
  if (symbol == "||") return Datum(left.as<bool>() || right.as<bool>());
  if (left.is<std::string>()) return lengthened(left.as<std::string>(), right);
  if (left.is<Datum::Items>()) return lengthened(left.items(), right);
  if (left.is<double>()) return on_numbers(symbol, left.as<double>(), right.as<double>());
  return on_numbers(symbol, left.as<int64_t>(), right.as<int64_t>());
}

Datum Calculator::builtin(std::string_view name, const Datum& argument) {
  if (name == "length_of") return Datum(length_of(argument));
  if (name == "range_of" || argument.is<std::string>()) spend(length_of(argument));
  if (name == "range_of") {
    Datum::Items positions;
    for (int64_t i = 0; i < length_of(argument); ++i) positions.emplace_back(i);
    return Datum(std::move(positions));
  }
  if (name == "integer") return Datum(to_integer(argument));
  if (name == "scalar") return Datum(to_scalar(argument));
  if (name == "string") return Datum(to_string(argument));
  return Datum(argument.is<std::string>() ? length_of(argument) > 0 : to_scalar(argument) != 0);
}

Datum Calculator::item(const Datum& sequence, int64_t index) {
  if (index < 0 || index >= length_of(sequence)) {
    fail(ErrorKind::invalid_model, "the index is {}, but the length is {}", index,
         length_of(sequence));
  }
  return sequence.is<std::string>() ? Datum(sequence.as<std::string>().substr(index, 1))
                                    : sequence.items()[index];
}

Datum Calculator::range(const Datum& sequence, int64_t begin, std::optional<int64_t> end) {
  const int64_t length = length_of(sequence);
  int64_t stop = end.value_or(length);
  if (begin < 0 || stop < 0 || (begin < stop && stop > length)) {
    fail(ErrorKind::invalid_model, "the range is {}:{}, but the length is {}", begin, stop, length);
  }
  if (begin >= stop) begin = stop = 0;
  spend(stop - begin);
  if (sequence.is<std::string>()) {
    return Datum(sequence.as<std::string>().substr(begin, stop - begin));
  }
  return Datum(Datum::Items(sequence.items().begin() + begin, sequence.items().begin() + stop));
}

}  // namespace keener::nnef
