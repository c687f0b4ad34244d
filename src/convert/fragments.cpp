#include "convert/fragments.h"

#include <array>
#include <ranges>

#include "formats/nnef/erf.h"

namespace keener::converter {
namespace {

/// Each is spelled as the passes recognise it, so that it runs fused again. One may call only those
/// before it.
constexpr auto definitions = std::to_array<std::string_view>({
    nnef::erf_fragment,

    R"(fragment gelu_erf( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    y = x * (erf(x / 1.41421356) + 1.0) * 0.5;
})",

    R"(fragment gelu_tanh( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    y = x * (tanh((x + x * x * x * 0.044715) * 0.79788456) + 1.0) * 0.5;
})",

    R"(fragment swish( x: tensor<scalar>, alpha: scalar ) -> ( y: tensor<scalar> )
{
    y = x * sigmoid(x * alpha);
})",

    R"(fragment mish( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    y = x * tanh(softplus(x));
})",

    R"(fragment hard_swish( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    y = x * clamp(x + 3.0, 0.0, 6.0) / 6.0;
})",

    R"(fragment hard_sigmoid( x: tensor<scalar>, alpha: scalar, beta: scalar )
-> ( y: tensor<scalar> )
{
    y = clamp(x * alpha + beta, 0.0, 1.0);
})",

    R"(fragment softsign( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    y = x / (abs(x) + 1.0);
})",

    R"(fragment celu( x: tensor<scalar>, alpha: scalar ) -> ( y: tensor<scalar> )
{
    y = relu(x) + min((exp(x / alpha) - 1.0) * alpha, 0.0);
})",

    R"(fragment thresholded_relu( x: tensor<scalar>, alpha: scalar ) -> ( y: tensor<scalar> )
{
    y = select(gt(x, alpha), x, 0.0);
})",

    R"(fragment shrink( x: tensor<scalar>, bias: scalar, lambd: scalar ) -> ( y: tensor<scalar> )
{
    y = select(lt(x, -lambd), x + bias, select(gt(x, lambd), x - bias, 0.0));
})",

    R"(fragment truncate( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    y = sign(x) * floor(abs(x));
})",

    R"(fragment round_to_even( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    below = floor(x);
    excess = x - below;
    is_odd = ne(below, floor(below * 0.5) * 2.0);
    y = select(or(gt(excess, 0.5), and(eq(excess, 0.5), is_odd)), below + 1.0, below);
})",

    R"(fragment log_softmax( x: tensor<scalar>, axes: integer[] ) -> ( y: tensor<scalar> )
{
    shifted = x - max_reduce(x, axes = axes);
    y = shifted - log(sum_reduce(exp(shifted), axes = axes));
})",

    R"(fragment standardize( x: tensor<scalar>, axes: integer[], epsilon: scalar )
-> ( y: tensor<scalar> )
{
    deviation = x - mean_reduce(x, axes = axes);
    y = deviation / sqrt(mean_reduce(sqr(deviation), axes = axes) + epsilon);
})",

    R"(fragment layer_norm( x: tensor<scalar>, scale: tensor<scalar>, bias: tensor<scalar>,
                     axes: integer[], epsilon: scalar ) -> ( y: tensor<scalar> )
{
    y = standardize(x, axes = axes, epsilon = epsilon) * scale + bias;
})",

    R"(# The keys come transposed, and `axis` is the last. If guarded, a wholly masked row gives zeros.
fragment attention( queries: tensor<scalar>, keys: tensor<scalar>, values: tensor<scalar>,
                    mask: tensor<scalar> = 0.0, scale: scalar, axis: integer,
                    masked: logical, guarded: logical ) -> ( y: tensor<scalar> )
{
    scores = matmul(queries, keys) * scale;
    logits = scores + mask if masked else scores;
    shares = softmax(logits, axes = [axis]);
    weights = select(ne(shares, shares), 0.0, shares) if guarded else shares;
    y = matmul(weights, values);
})",
});

std::string name_in(std::string_view definition) {
  constexpr std::string_view keyword = "fragment ";
  definition.remove_prefix(definition.find(keyword) + keyword.size());
  return std::string(definition.substr(0, definition.find('(')));
}

}  // namespace

std::string definitions_of(const std::set<std::string>& operations) {
  std::string text;
  for (const std::string_view definition : definitions | std::views::reverse) {
    const std::string name = name_in(definition);
    const bool is_called = text.find(' ' + name + '(') != std::string::npos ||
                           text.find('(' + name + '(') != std::string::npos;
    if (is_called || operations.contains(name)) text.insert(0, std::string(definition) + "\n\n");
  }
  return text;
}

}  // namespace keener::converter
