// A torus of any number of dimensions, with one node on each router. In a twisted one (Camara,
// Moreto, Vallejo and others, 2010), whose sides are k and 2k, the link that closes a short row
// also moves k places along every long one.
#include <algorithm>

#include <fmt/ranges.h>

#include "topology/fabrics/grid.hpp"

namespace weft::topology {
namespace {

struct TorusKeys : GridKeys {
  Key<bool> twisted = add("twisted", type::flag().or_else(false),
                          "For a torus with sides k and 2k: whether the link that closes a short "
                          "row also moves k places along every long one");
  Key<int> wraps_from =
      add("wraps_from", type::integer(1).or_else(1),
          "With any side shorter than this it is a mesh, as a small slice of TPUs is");
};

class Torus final : public GridShape {
 public:
  Torus(const Field& section, const Cluster& cluster) : GridShape(section, cluster) {
    const TorusKeys& keys = keys_of<TorusKeys>();
    wraps_ = std::ranges::min(sides()) >= keys.wraps_from.read(section);
    if (!keys.twisted.read(section)) return;
    if (!wraps_) section[keys.twisted].fail("a side is shorter than wraps_from, so no row closes");
    const int longest = std::ranges::max(sides());
    twist_ = longest / 2;
    const auto fits = [&](int side) { return side == 1 || side == twist_ || side == 2 * twist_; };
    if (twist_ < 2 || std::ranges::count(sides(), twist_) == 0 ||
        !std::ranges::all_of(sides(), fits)) {
      section[keys.twisted].fail(fmt::format(
          "a twisted torus has sides of k and 2k, such as [4, 4, 8] or [4, 8, 8]; these are [{}]",
          fmt::join(sides(), ", ")));
    }
  }

  std::unique_ptr<Router> build(NetworkSite& site) const override {
    return build_rows(site, [this](int last, std::size_t dimension) {
      if (!wraps_) return -1;
      int next = last - (sides()[dimension] - 1) * stride_of(dimension);
      for (std::size_t other = 0; other < sides().size() && sides()[dimension] == twist_; ++other) {
        if (sides()[other] != 2 * twist_) continue;
        const int stride = stride_of(other);
        next += (next / stride % sides()[other] < twist_ ? twist_ : -twist_) * stride;
      }
      return next;
    });
  }

  [[nodiscard]] std::string level_name(int /*level*/) const override { return "torus"; }
  [[nodiscard]] int twist() const override { return twist_; }
  [[nodiscard]] bool first_is_farthest() const override { return true; }

  [[nodiscard]] Cuts cuts(int nodes, int nics) const override {
    Cuts across = GridShape::cuts(nodes, nics);
    across.exact = across.exact && twist_ == 0;
    return across;
  }

 private:
  bool wraps_ = true;
  int twist_ = 0;  // k, if it is twisted
};

}  // namespace

FabricFamily torus_family() {
  return {.name = "torus",
          .summary = "One node on each router, and the routers in a grid that wraps round",
          .keys = &keys_of<TorusKeys>(),
          .read = read_shape<Torus>,
          .is_connected = true};
}

}  // namespace weft::topology
