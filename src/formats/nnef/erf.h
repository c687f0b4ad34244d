// NNEF has no error function. Keener writes this fragment, and runs the real one in its place.
#pragma once

#include <string_view>

namespace keener::nnef {

/// Formula 7.1.26 of Abramowitz and Stegun's Handbook of Mathematical Functions.
inline constexpr std::string_view erf_fragment =
    R"(fragment erf( x: tensor<scalar> ) -> ( y: tensor<scalar> )
{
    t = 1.0 / (1.0 + 0.3275911 * abs(x));
    high = 1.421413741 + t * (1.061405429 * t - 1.453152027);
    series = t * (0.254829592 + t * (t * high - 0.284496736));
    y = sign(x) * (1.0 - series * exp(neg(sqr(x))));
})";

/// In exact arithmetic.
inline constexpr double erf_fragment_error = 1.5e-7;

}  // namespace keener::nnef
