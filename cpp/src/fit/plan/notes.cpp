#include "fit/plan/notes.hpp"

#include "model/members/members.hpp"

namespace lindep {
namespace {

std::string weight_text(const Fusion& fusion, Index source) {
  if (fusion.source_weights.empty()) return "";
  const double weight = fusion.source_weights[source];
  return weight == 0 ? ", with no weight" : message(", with weight ", fixed_point(weight, 3));
}

void note_members(const FittedModel& model, Notes& notes) {
  for (Index k = 0; const Members::Description& member : describe_members(model.fusion)) {
    std::string_view name = model.layout.names.sources[k];
    const std::string prefix = member.view < 0 ? "" : model.layout.view_name(member.view) + ": ";
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    notes.push_back({member.view, message("Member ", name, weight_text(model.fusion, k++), ".")});
  }
}

}  // namespace

void note_dropped_columns(const Layout& given, const Layout& offered, const Layout& kept,
                          bool is_signature, Notes& notes) {
  const std::vector<Indices> before = offered.views();
  const std::vector<Indices> after = kept.views();
  const std::vector<Indices> listed = given.views();
  Notes first;
  for (Index v = 0; v < given.n_views() && !offered.columns.empty(); ++v) {
    const Index n_all =
        given.named_views.empty() ? given.n_inputs : given.named_views[v].columns.size();
    const Index n_given = given.columns.empty() ? n_all : ssize(listed[v]);
    if (n_given == 0) continue;  // Only the caller's members read it.
    first.push_back(
        {v, message("Kept ", after[v].size(), " of ", counted(n_given, "column"), ".")});
    if (const Index n = n_given - ssize(before[v]); n > 0)
      first.push_back({v, message("Dropped ", n, ": empty in every training row.")});
    if (const Index n = ssize(before[v]) - ssize(after[v]); n > 0)
      first.push_back({v, message("Dropped ", n, ": ",
                                  is_signature ? "not among the best for max_features."
                                               : "their noise would hide the others' signal.")});
  }
  notes.insert(notes.begin(), first.begin(), first.end());
}

std::string plan_text(const Part& part, const FittedModel& model, Notes notes) {
  const Index n_rows = part.data.samples.size();
  const Index n_sets = part.related.n_sets;
  const Fusion& fusion = model.fusion;
  std::string text =
      message("Fitted to ", counted(n_rows, "row"), " of ", fusion.n_classes, " classes.");
  if (0 < n_sets && n_sets < n_rows)
    text +=
        message("\n  They are ", n_sets, " independent sets, counting groups and exact copies.");
  if (part.data.n_summed > 0)
    text += message("\n  They are a sample. Another ", counted(part.data.n_summed, "row"),
                    " only added to the votes' counts.");
  note_members(model, notes);
  if (fusion.report.finished_by != Finisher::sum_rule || fusion.max_deviation > 0)
    notes.push_back({Note::kWholeFit,
                     message("The LP has nu=", fixed_point(fusion.nu, 3),
                             " and max_deviation=", fixed_point(fusion.max_deviation, 3), ".")});
  std::ranges::stable_sort(notes, {}, &Note::view);
  const std::vector<std::string>& sources = model.layout.names.sources;
  const auto add_line = [&](std::string line) {
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    text += '\n' + line;
  };
  for (Index last = Note::kWholeFit; const auto& [view, own] : notes) {
    if (std::exchange(last, view) != view) {
      const bool is_source = !part.settings.reads_features();
      add_line(message(
          is_source ? "Source '" : "View '",
          is_source && view < ssize(sources) ? sources[view] : model.layout.view_name(view), "'"));
    }
    add_line("  " + own);
  }
  return text;
}

}  // namespace lindep
