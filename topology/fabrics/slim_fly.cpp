// Slim Fly (Besta and Hoefler, 2014): the graph of McKay, Miller and Siran, in which no two of 2q^2
// routers are more than two links apart. Routers (0, x, y) and (1, m, c) take their coordinates
// from the field of q elements, and are joined if y = mx + c. Two that differ only in the last are
// joined if the difference is in a set of generators.
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "core/divide.hpp"
#include "core/text.hpp"
#include "topology/fabric_keys.hpp"
#include "topology/family.hpp"

namespace weft::topology {
namespace {

constexpr int largest_q = 128;

struct SlimFlyKeys : FabricKeys {
  Key<int> q = add("q", type::integer(3, largest_q),
                   "A power of a prime, which gives 2q^2 routers; by default the least whose "
                   "routers need at most half as many NIC ports as they have links, rounded up");
  Key<int> ports_per_leaf = add("ports_per_leaf", type::integer(1, 4096),
                                "NIC ports on a router; by default as few as will do");
};

/// The prime of which q is a power, or 0.
int prime_under(int q) {
  int prime = 2;
  while (q % prime != 0) ++prime;
  while (q % prime == 0) q /= prime;
  return q == 1 ? prime : 0;
}

/// Its elements are polynomials, whose coefficients are the digits of a number in base p.
class FiniteField {
 public:
  explicit FiniteField(int size) : size_(size), prime_(prime_under(size)), logarithms_(size) {
    // Tries each value of x^n, until the powers of x are all the elements but zero.
    for (int rule = 1; std::ssize(powers_) != size - 1; ++rule) {
      powers_ = {1};
      for (int next = times_x(1, rule); next != 1 && std::ssize(powers_) < size;
           next = times_x(next, rule))
        powers_.push_back(next);
    }
    for (int exponent = 0; exponent < size - 1; ++exponent)
      logarithms_[powers_[exponent]] = exponent;
  }

  [[nodiscard]] int power(int exponent) const { return powers_[exponent % (size_ - 1)]; }
  [[nodiscard]] int times(int a, int b) const {
    return a == 0 || b == 0 ? 0 : power(logarithms_[a] + logarithms_[b]);
  }
  [[nodiscard]] int plus(int a, int b) const {
    int sum = 0;
    for (int place = 1; place < size_; place *= prime_)
      sum += (a / place + b / place) % prime_ * place;
    return sum;
  }

 private:
  [[nodiscard]] int times_x(int element, int rule) const {
    int product = element * prime_ % size_;
    for (int carried = element * prime_ / size_; carried > 0; --carried)
      product = plus(product, rule);
    return product;
  }

  int size_;
  int prime_;
  std::vector<int> powers_;
  std::vector<int> logarithms_;
};

/// Of the first half's generators. The second's are each one more.
std::vector<int> generator_exponents(int q) {
  std::vector<int> exponents;
  for (int exponent = 0; exponent < (q % 4 == 3 ? q : q - 1); exponent += 2) {
    // So that the set holds the negative of each member.
    if (q % 4 == 3 && exponent == (q + 1) / 2) --exponent;
    exponents.push_back(exponent);
  }
  return exponents;
}

/// Traffic crosses two links between routers, so a router has half as many NICs as it has of those.
int balanced_ports(int q) {
  return divide_up(q + static_cast<int>(generator_exponents(q).size()), 2);
}

class SlimFly final : public FabricShape {
 public:
  SlimFly(const Field& section, const Cluster& cluster) {
    const SlimFlyKeys& keys = keys_of<SlimFlyKeys>();
    const std::optional<int> ports = keys.ports_per_leaf.read_if_given(section);
    int least = 3;
    while (least < largest_q &&
           (prime_under(least) == 0 ||
            2 * least * least * ports.value_or(balanced_ports(least)) < cluster.nics()))
      ++least;
    q_ = keys.q.read(section, least);
    if (prime_under(q_) == 0) {
      int above = q_;
      while (prime_under(above) == 0) ++above;
      section[keys.q].fail(fmt::format("it must be a power of a prime, such as {}", above));
    }
    const int needed = divide_up(cluster.nics(), 2 * q_ * q_);
    ports_ = keys.ports_per_leaf.read(section, needed);
    if (ports_ < needed) {
      section[keys.ports_per_leaf].fail(
          fmt::format("{} on {} routers need {} ports on each; raise this or q",
                      counted(cluster.nics(), "NIC"), with_commas(2 * q_ * q_), needed));
    }
  }

  /// Rack r holds the routers (0, r, y) and then (1, r, c).
  std::unique_ptr<Router> build(NetworkSite& site) const override {
    const VertexId first = site.add_switches(2 * q_ * q_, 0);
    for (int id = 0; const NicPort& nic : site.nics) site.plug(nic, first + id++ / ports_);
    const auto router = [&](int half, int rack, int place) {
      return first + (2 * rack + half) * q_ + place;
    };
    const auto join = [&](VertexId a, VertexId b) {
      const bool is_near = (a - first) / (2 * q_) == (b - first) / (2 * q_);
      site.join(a, b, site.port_rate(), 1, is_near ? CableReach::rack : CableReach::hall);
    };
    const FiniteField field(q_);
    const std::vector<int> exponents = generator_exponents(q_);
    for (int rack = 0; rack < q_; ++rack) {
      for (int place = 0; place < q_; ++place) {
        for (const int half : {0, 1}) {
          for (const int exponent : exponents) {
            const int other = field.plus(place, field.power(exponent + half));
            if (other > place) join(router(half, rack, place), router(half, rack, other));
          }
        }
        for (int x = 0; x < q_; ++x)
          join(router(1, rack, place), router(0, x, field.plus(field.times(rack, x), place)));
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::string level_name(int /*level*/) const override { return "slim-fly"; }
  /// Between racks.
  [[nodiscard]] Cuts cuts(int /*nodes*/, int /*nics*/) const override { return {}; }
  [[nodiscard]] DrawingHints drawing_hints() const override { return {.group = 2 * q_}; }

 private:
  int q_ = 0;
  int ports_ = 0;
};

}  // namespace

FabricFamily slim_fly_family() {
  return {.name = "slim_fly",
          .summary = "Routers of which no two are more than two links apart",
          .keys = &keys_of<SlimFlyKeys>(),
          .read = read_shape<SlimFly>,
          .is_connected = true};
}

}  // namespace weft::topology
