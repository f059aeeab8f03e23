#include "reports/text/findings_text.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/printable.hpp"
#include "core/text.hpp"
#include "reports/delays.hpp"
#include "reports/parts.hpp"
#include "reports/text/bottleneck_text.hpp"
#include "reports/text/cost_text.hpp"
#include "reports/text/setting_text.hpp"

namespace weft::reports {
namespace {

/// More would bury the answer. The page's tables and the JSON have them all.
constexpr std::size_t most_works_told = 4;
constexpr std::size_t most_names_told = 3;

/// "57% longer", "2.49 times as long".
std::string longer_by(double ratio) {
  if (ratio >= 1.995) return fmt::format("{:.{}f} times as long", ratio, ratio < 10 ? 2 : 0);
  return fmt::format("{:.{}f}% longer", 100 * (ratio - 1), ratio < 1.0995 ? 1 : 0);
}

class Narrator {
 public:
  Narrator(Data document, const TimeWriter& write_time)
      : findings_(document["findings"]),
        is_sweep_(document["cases"].present()),
        entries_(document[is_sweep_ ? "cases" : "results"].items()),
        tie_(1 + findings_["tie"].number_or_zero()),
        write_time_(write_time) {}

  std::vector<Paragraph> tell() && {
    std::vector<Data> works = findings_["works"].items();
    if (works.size() > 1) introduce(works);
    const std::size_t kinds = works.size();
    if (kinds > 1) std::erase_if(works, [](Data work) { return work["cases"].items().size() < 2; });
    for (const Data& work : std::span(works).first(std::min(works.size(), most_works_told))) {
      start(describe_work(work["work"]));
      tell_work(work);
    }
    const std::vector<Data> rankings = findings_["per_gpu"].items();
    for (const Data& each : std::span(rankings).first(std::min(rankings.size(), most_works_told)))
      tell_per_gpu(each);
    if (works.size() > most_works_told || rankings.size() > most_works_told) {
      start("");
      say("The other kinds of work are in the page's tables, and in the JSON under findings. ");
    }
    return std::move(paragraphs_);
  }

 private:
  using Places = std::vector<Data>;
  using enum Phrase::Style;

  void start(std::string subject) { paragraphs_.push_back({std::move(subject)}); }
  void say(std::string text, Phrase::Style style = plain) {
    paragraphs_.back().phrases.push_back({std::move(text), style});
  }
  void say_name(Data place) {
    paragraphs_.back().phrases.push_back({entry(place)[is_sweep_ ? "name" : "label"].text(), name,
                                          static_cast<std::size_t>(place.integer())});
  }
  void say_names(const Places& places) {
    const std::size_t named = std::min(places.size(), most_names_told);
    for (std::size_t i = 0; i < named; ++i) {
      if (i > 0) say(i + 1 == places.size() ? " and " : ", ");
      say_name(places[i]);
    }
    if (named < places.size())
      say(" and " + with_commas(static_cast<std::int64_t>(places.size() - named)) + " more");
  }

  [[nodiscard]] Data entry(Data place) const { return entries_.at(place.integer()); }
  [[nodiscard]] Data result(Data place) const { return entry(place)["result"]; }
  [[nodiscard]] Data settings(Data place) const {
    return entry(place)[is_sweep_ ? "settings" : "set"];
  }
  [[nodiscard]] double figure(Data finding, Data place) const {
    return result(place).at(finding["measure"].text()).number_or_zero();
  }
  [[nodiscard]] const char* noun() const { return is_sweep_ ? "case" : "result"; }
  [[nodiscard]] std::string tie_margin() const { return fmt::format("{:.0f}%", 100 * (tie_ - 1)); }

  void introduce(const std::vector<Data>& works) {
    std::vector<std::string> keys;
    std::size_t alone = 0;
    Places too_large;
    for (const Data& work : works) {
      for (const std::string& key : keys_within(work["work"])) {
        if (std::ranges::count(keys, key) == 0) keys.push_back(key);
      }
      if (work["cases"].items().size() > 1) continue;
      ++alone;
      if (work["too_large"].first().present()) too_large.push_back(work["too_large"].first());
    }
    const std::string how = keys.empty() ? "" : ", differing in " + name_settings(keys, keys);
    start("");
    if (alone == works.size()) {
      say(fmt::format("Each {} does different work{}, so none is ranked by time. ", noun(), how));
    } else {
      say(fmt::format("The {}s do {} kinds of work{}. Each kind is ranked by itself. ", noun(),
                      with_commas(std::ssize(works)), how));
      if (alone > 0) {
        say(fmt::format("{} only one {}. ",
                        alone == 1 ? "One kind has" : fmt::format("{} kinds have", alone), noun()));
      }
    }
    tell_misfits(too_large);
  }

  void tell_misfits(const Places& too_large) {
    if (too_large.empty()) return;
    say_names(too_large);
    say(too_large.size() == 1 ? " does not fit in memory. " : " do not fit in memory. ", bad);
  }

  /// ", at 3.173 s", with its GPUs if a rival has another number of them.
  void say_time(Data work, Data place) {
    const std::string measure = work["measure"].text();
    say(measure == "latency_s.mean" ? ", with a mean latency of "
                                    : (measure == "wall_time_s" ? ", training in " : ", at "));
    say(write_time_(figure(work, place)), strong);
    const std::int64_t gpus = result(place)["gpus"].integer();
    const auto has_others = [&](Data rival) { return result(rival)["gpus"].integer() != gpus; };
    if (std::ranges::any_of(work["cases"].items(), has_others)) say(" on " + counted(gpus, "GPU"));
  }

  /// `rival` is the time of the fastest, or zero.
  void tell_end(Data work, const Places& places, const std::string& end, double rival = 0) {
    if (places.size() == 1) {
      say(fmt::format("The {} is ", end));
      say_name(places[0]);
    } else {
      say(fmt::format("{} tie within {} as the {}", counted(std::ssize(places), noun()),
                      tie_margin(), end));
    }
    say_time(work, places[0]);
    if (rival > 0) say(fmt::format(" ({})", longer_by(figure(work, places[0]) / rival)));
    if (places.size() > 1) {
      const bool is_crowd = places.size() > most_names_told;
      say(is_crowd ? ", such as " : ": ");
      say_names(is_crowd ? Places{places[0]} : places);
    }
    say(". ");
  }

  void tell_work(Data work) {
    const Places cases = work["cases"].items();
    const Places fastest = work["fastest"].items();
    const Places slowest = work["slowest"].items();
    const Places too_large = work["too_large"].items();
    const Places fall_short = work["fall_short"].items();
    if (too_large.size() == cases.size()) {
      say(fmt::format("No {} fits in memory, so none is the best. ", noun()), bad);
    } else if (fastest.empty()) {
      say(fmt::format("No {} meets its limits, so none is the best. ", noun()), bad);
    } else if (cases.size() == 1) {
      say(fmt::format("The only {} with figures is ", noun()));
      say_name(cases[0]);
      say_time(work, cases[0]);
      say(". ");
    } else if (!is_sweep_ && cases.size() == 2 && too_large.empty() && fall_short.empty()) {
      return tell_pair(work, cases[0], cases[1]);
    } else if (too_large.size() + 1 == cases.size()) {
      say("Only ");
      say_name(fastest[0]);
      say(" fits in memory");
      say_time(work, fastest[0]);
      say(". ");
    } else if (fastest.size() == cases.size()) {
      say(fmt::format("{} {}s tie within {}",
                      cases.size() == 2 ? "Both" : "All " + with_commas(std::ssize(cases)), noun(),
                      tie_margin()));
      say_time(work, fastest[0]);
      say(". ");
    } else {
      tell_end(work, fastest,
               !too_large.empty() ? "fastest that fits in memory"
                                  : (fall_short.empty() ? "fastest" : "fastest within its limits"));
    }
    if (!slowest.empty() && cases.size() > 1) tell_slowest(work, slowest, fastest);
    if (too_large.size() < cases.size()) tell_misfits(too_large);
    if (!fall_short.empty() && !fastest.empty()) {
      say_names(fall_short);
      say(fall_short.size() == 1 ? " falls short. " : " fall short. ", bad);
    }
    tell_effects(work);
  }

  void tell_slowest(Data work, const Places& slowest, const Places& fastest) {
    const auto is_slower = [&](Data each) { return figure(work, each) > figure(work, slowest[0]); };
    const bool is_outdone = std::ranges::any_of(work["too_large"].items(), is_slower);
    tell_end(work, slowest, is_outdone ? "slowest that fits in memory" : "slowest",
             fastest.empty() ? 0 : figure(work, fastest[0]));
    if (!fastest.empty())
      tell_cause(work, fastest[0], slowest[0], slowest.size() > 1 ? "the first of those" : "it");
  }

  void tell_pair(Data work, Data first, Data second) {
    const double from = figure(work, first);
    const double to = figure(work, second);
    const auto say_with_gpus = [&](Data place) {
      say_name(place);
      if (result(first)["gpus"].integer() != result(second)["gpus"].integer())
        say(", on " + counted(result(place)["gpus"].integer(), "GPU") +
            (place.integer() == second.integer() ? "," : ""));
    };
    say_with_gpus(second);
    say(work["measure"].text() == "latency_s.mean" ? " answers a request in " : " takes ");
    if (from == to) {
      say("the same time", strong);
      say(" as ");
    } else if (from > 0 && to >= 2 * from) {
      say(longer_by(to / from), strong);
      say(" as ");
    } else {
      say((from > 0 ? fmt::format("{:.1f}%", 100 * std::abs(to / from - 1)) : write_time_(to)) +
              (to < from ? " less time" : " more time"),
          strong);
      say(" than ");
    }
    say_with_gpus(first);
    say(". ");
    if (from != to)
      tell_cause(work, to < from ? second : first, to < from ? first : second, "the slower");
  }

  /// Only a critical path says why a step is slow: one rank's breakdown shows where it waits.
  void tell_cause(Data work, Data faster, Data slower, const char* whom) {
    if (work["measure"].text() == "wall_time_s") return;
    const Data before = result(faster)[critical_path];
    const Data after = result(slower)[critical_path];
    const auto growth = [&](const Part& part) {
      return after[part.name].number_or_zero() - before[part.name].number_or_zero();
    };
    const Part most = std::ranges::max(all_parts, {}, growth);
    // A bare collective is all of one part, and the path of several jobs may change jobs.
    if (before.present() && growth(most) > 0 && most.name != "other" &&
        !result(slower)["jobs"].present()) {
      const bool is_offset = growth(most) > tie_ * (figure(work, slower) - figure(work, faster));
      say(fmt::format("On the critical path {} spends {} more on {}{}. ", std::exchange(whom, "it"),
                      write_time_(growth(most)), most.phrase,
                      is_offset ? ", and less on the rest" : ""));
    }
    if (const Data culprit = result(slower)["bottleneck"];
        culprit["link"].present() || culprit["cause"].present()) {
      say(fmt::format("What holds {} back is {}. ", std::exchange(whom, "it"),
                      culprit["cause"].present() ? describe_bottleneck(result(slower))
                                                 : "the link " + culprit["link"].text()));
    }
    const auto lost = contention_of(result(slower));
    if (lost && lost->share >= tie_ - 1 && work["measure"].text() == "step_time_s")
      say(fmt::format("Contention for links costs {} {}. ", whom, write_time_(lost->seconds)));
  }

  /// "from 16 to 1".
  [[nodiscard]] std::string change_in(Data effect) const {
    const std::vector<std::string> keys = effect["settings"].texts();
    return fmt::format("from {} to {}", values_text(settings(effect["faster"]), keys),
                       values_text(settings(effect["slower"]), keys));
  }

  [[nodiscard]] std::string name_of(Data effect) const {
    const Data keys = effect["settings"];
    const std::string names = name_settings(keys.texts(), keys_within(settings(effect["faster"])));
    return keys.items().size() > 1 ? names + " (changed together)" : names;
  }

  void tell_interplay(Data effect, double rival) {
    const double most = effect["most"].number_or_zero();
    const double least = effect["least"].number_or_zero();
    const bool may_lose_its_place = least * tie_ < std::min(most, rival);
    if (least * least > most && !may_lose_its_place) return;
    say(fmt::format(
        "The settings interact: elsewhere the same change of {} {}. ",
        name_settings(effect["settings"].texts(), keys_within(settings(effect["faster"]))),
        least * tie_ < 1
            ? "saves time"
            : (least <= tie_ ? "makes no difference" : "makes it take only " + longer_by(least))));
  }

  void tell_strongest(const std::vector<Data>& effects, bool all_are_judged) {
    const auto size_of = [](Data effect) { return effect["most"].number_or_zero(); };
    const auto next = std::ranges::find_if(
        effects, [&](Data effect) { return size_of(effect) * tie_ < size_of(effects[0]); });
    const std::vector<Data> leaders(effects.begin(), next);
    const std::vector<std::string> all = keys_within(settings(effects[0]["faster"]));
    say(all_are_judged ? "What matters most is "
                       : "Of the settings that can be judged, what matters most is ");
    std::vector<std::string> changes;
    for (const Data& leader : leaders) {
      if (!changes.empty()) say(", tied with ");
      say(name_of(leader), strong);
      const std::string whose =
          leaders.size() > 1 ? name_settings(leader["settings"].texts(), all) + " " : "";
      changes.push_back(whose + change_in(leader));
    }
    say(". ");
    say(fmt::format("With all else equal, {} {} makes it take ",
                    leaders.size() > 1 ? "changing" : "a change", join(changes, " or ")));
    const auto varies = [&](Data each) {
      return each["least"].number_or_zero() * tie_ < size_of(each);
    };
    say(std::ranges::any_of(leaders, varies) ? "up to " : "");
    say(longer_by(size_of(effects[0])), strong);
    say(". ");
    const double rival = next != effects.end() ? size_of(*next) : 1;
    const Data least_sure =
        std::ranges::min(leaders, {}, [](Data each) { return each["least"].number_or_zero(); });
    tell_interplay(least_sure, rival);
    if (next == effects.end()) return;
    say(rival > tie_ ? fmt::format("Next is {}, which makes it take up to {}. ", name_of(*next),
                                   longer_by(rival))
                     : fmt::format("No other setting moves it by over {}. ", tie_margin()));
  }

  void tell_effects(Data work) {
    const std::vector<Data> effects = work["effects"].items();
    const std::vector<Data> inseparable = work["inseparable"].items();
    if (work["fastest"].items().size() == work["cases"].items().size()) return;
    const std::vector<std::string> all = keys_within(settings(work["cases"].first()));
    say("", gap);
    if (effects.size() == 1 && inseparable.empty()) {
      if (effects[0]["settings"].items().size() == 1) return;  // the two ends have said it
      return say(name_settings(effects[0]["settings"].texts(), all) +
                 " only change together, so their effects cannot be separated. ");
    }
    if (!effects.empty() && effects[0]["most"].number_or_zero() <= tie_) {
      say(fmt::format("No setting alone moves it by over {}. ", tie_margin()));
    } else if (!effects.empty()) {
      tell_strongest(effects, inseparable.empty());
    }
    if (inseparable.empty()) return;
    say(fmt::format("No two {}s differ only in {}, so {} cannot be separated. ", noun(),
                    name_settings(work["inseparable"].texts(), all, " or "),
                    inseparable.size() > 1 ? "their effects" : "its effect"));
  }

  void tell_per_gpu(Data ranking) {
    const std::string measure = ranking["measure"].text();
    const char* unit = measure == "gpu_hours" ? " GPU-hours" : " tokens/s per GPU";
    const Places best = ranking["best"].items();
    start(describe_work(ranking["work"]));
    say(ranking["fall_short"].integer() > 0
            ? "Of those that meet their limits, each GPU does the most in "
            : "Each GPU does the most in ");
    say_names(best);
    say(best.size() > 1 ? fmt::format(", which tie within {} at ", tie_margin()) : ", at ");
    say(describe_sum(figure(ranking, best[0])) + unit, strong);
    if (const Data worst = ranking["worst"]; worst.present()) {
      say(", and the least in ");
      say_name(worst);
      say(", at " + describe_sum(figure(ranking, worst)));
    }
    say(". ");
  }

  Data findings_;
  bool is_sweep_;
  std::vector<Data> entries_;
  /// The largest ratio that is still a tie.
  double tie_;
  const TimeWriter& write_time_;
  std::vector<Paragraph> paragraphs_;
};

/// A line for each sentence.
std::string in_lines(const Paragraph& paragraph) {
  const std::string indent = paragraph.subject.empty() ? "" : "  ";
  std::string text = paragraph.subject.empty() ? "" : printable(paragraph.subject) + ":\n";
  std::string line;
  for (const Phrase& phrase : paragraph.phrases) {
    const std::string words = printable(phrase.text);
    line += phrase.style == Phrase::Style::name ? "'" + words + "'" : words;
    if (!line.ends_with(". ")) continue;
    line.back() = '\n';
    text += indent + std::exchange(line, "");
  }
  return text;
}

}  // namespace

std::vector<Paragraph> findings_in_words(Data document, const TimeWriter& write_time) {
  return Narrator(document, write_time).tell();
}

std::string describe_findings(Data document) {
  const TimeWriter write_time = [](double seconds) {
    return seconds >= 3600 ? describe_long_seconds(seconds)
                           : to_string(Time::from_seconds(seconds));
  };
  std::string text;
  for (const Paragraph& each : findings_in_words(document, write_time))
    text += in_lines(each) + "\n";
  return text;
}

}  // namespace weft::reports
