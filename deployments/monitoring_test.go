package deployments

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

const alertsFile = chart + "/files/alerts.yaml"

type alert struct{ Alert, Expr string }

func alerts(t *testing.T) []alert {
	var file struct{ Groups []struct{ Rules []alert } }
	testenv.Check(t, yaml.Unmarshal([]byte(read(t, alertsFile)), &file))
	return file.Groups[0].Rules
}

// dashboardQueries returns the dashboard's queries, with Grafana's interval filled in.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	testenv.Check(t, json.Unmarshal([]byte(read(t, chart, "files/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

var (
	// notMetrics matches the parts of a query in which a word is not a metric's name.
	notMetrics = regexp.MustCompile(`\b(by|on) \([^)]*\)|\{[^}]*\}|\[[^]]*\]|\b(sum|count|max|and|or|unless)\b|\w+\(`)
	metricName = regexp.MustCompile(`[a-z_]\w+`)
	// ownLabel matches a metric with a condition on a label that doesn't come from its target.
	ownLabel = regexp.MustCompile(`(\w+)\{[^}]*\b((?:stage|code|type)="\w+")`)
)

// checkMetrics checks the /metrics pages of a running world, and that they hold
// all that the alerts, the dashboard and the manual name.
func checkMetrics(t *testing.T, pages []string) {
	for _, page := range pages {
		lint := exec.Command(testenv.Program(t, "promtool"), "check", "metrics")
		lint.Stdin = strings.NewReader(page)
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("promtool: %v\n%s", err, out)
		}
	}
	scraped := strings.Join(pages, "\n") + "\nup 1\n" // Prometheus adds that one
	want := func(series, query string) {
		if !regexp.MustCompile(`(?m)^` + series).MatchString(scraped) {
			t.Errorf("no service has %s, which this needs: %s", series, query)
		}
	}
	queries := dashboardQueries(t)
	for _, a := range alerts(t) {
		queries = append(queries, a.Expr)
	}
	for _, query := range queries {
		names := metricName.FindAllString(notMetrics.ReplaceAllString(query, " "), -1)
		if len(names) == 0 {
			t.Errorf("no metric in %s", query)
		}
		for _, name := range names {
			want(name+`[{ ]`, query)
		}
		for _, match := range ownLabel.FindAllStringSubmatch(query, -1) {
			want(match[1]+`\{.*`+match[2], query)
		}
	}
	manual := read(t, "../docs/deploy.md")
	for _, match := range regexp.MustCompile("`(kehai_[a-z_]+)`").FindAllStringSubmatch(manual, -1) {
		want("# TYPE "+match[1]+" ", "docs/deploy.md")
	}
}

func TestPromtoolTakesTheRulesAndTheDashboardsQueries(t *testing.T) {
	t.Parallel()
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		rules += fmt.Sprintf("  - {record: query%d, expr: %q}\n", i, query)
	}
	run(t, "promtool", "check", "rules", "--lint-fatal", alertsFile, testenv.File(t, "dashboard.yaml", rules))
}

// healthy is twenty minutes of a world with nothing wrong, at two samples a
// minute. A key is a series, then its role and instance.
var healthy = map[string]string{
	`up{ coordinator a`:                                          "1x40",
	`kehai_leader{ coordinator a`:                                "1x40",
	`kehai_ready{ coordinator a`:                                 "1x40",
	`kehai_ready{ coordinator b`:                                 "1x40",
	`kehai_ticks_total{ coordinator a`:                           "0+300x40",
	`kehai_late_ticks_total{ coordinator a`:                      "0+1x40",
	`kehai_terms_total{ coordinator a`:                           "0x20 1x20",
	`kehai_build_info{ coordinator a`:                            "1x40",
	`kehai_instances{ coordinator a`:                             "24000x40",
	`kehai_instances{ coordinator b`:                             "24000x40",
	`kehai_instance_ticks_total{ coordinator a`:                  "0+9000x40",
	`kehai_instance_late_ticks_total{ coordinator a`:             "0+90x40",
	`kehai_partitions{ coordinator a`:                            "32x36 64x3",
	`kehai_partitions_unled{ coordinator a`:                      "0x39 32",
	`kehai_pathfinders{ coordinator a`:                           "2x40",
	`kehai_propagators{ coordinator a`:                           "2x40",
	`kehai_rows_waiting{ coordinator a`:                          "0x38 900 900",
	`kehai_redis_rewrites_total{ coordinator a`:                  "1x40",
	`kehai_state_lost{ coordinator a`:                            "0x40",
	`kehai_problem{code="updates_held", coordinator a`:           "0x29 1 0x10",
	`kehai_problem{code="reloading", coordinator a`:              "0x35 1x5",
	`kehai_update_errors_total{code="overloaded", coordinator a`: "3x40",
	`kehai_query_errors_total{code="overloaded", pathfinder c`:   "0x40",
	`kehai_query_errors_total{code="off_mesh", pathfinder c`:     "0+50x40",
	`kehai_requests_expired_total{ pathfinder c`:                 "0x40",
	`kehai_snapshot_age_seconds{ pathfinder c`:                   "0.1x40",
	`process_resident_memory_bytes{ pathfinder c`:                "500x40",
	`go_gc_gomemlimit_bytes{ pathfinder c`:                       "1000x40",
}

func TestEachAlertFiresAloneOnItsFault(t *testing.T) {
	t.Parallel()
	faults := map[string]map[string]string{
		"": nil,
		// With every coordinator gone, nothing is left to say that no tick comes.
		"KehaiNotTicking": {
			`kehai_ticks_total{ coordinator a`: "0+300x10 stale", `kehai_snapshot_age_seconds{ pathfinder c`: "0+30x40",
		},
		"KehaiNoPathfinders":     {`kehai_pathfinders{ coordinator a`: "0x40"},
		"KehaiNoPropagators":     {`kehai_propagators{ coordinator a`: "0x40"},
		"KehaiNoStandby":         {`kehai_ready{ coordinator b`: "0x40"},
		"KehaiLeaderFlapping":    {`kehai_terms_total{ coordinator a`: "0+1x40"},
		"KehaiTicksLate":         {`kehai_late_ticks_total{ coordinator a`: "0+30x40"},
		"KehaiUpdatesWaiting":    {`kehai_rows_waiting{ coordinator a`: "900x40"},
		"KehaiUpdatesOverloaded": {`kehai_update_errors_total{code="overloaded", coordinator a`: "0+5x40"},
		"KehaiQueriesOverloaded": {`kehai_requests_expired_total{ pathfinder c`: "0+5x40"},
		"KehaiAnswersStale":      {`kehai_snapshot_age_seconds{ pathfinder c`: "0+30x40"},
		"KehaiRedisLostTicks":    {`kehai_redis_rewrites_total{ coordinator a`: "0x30 1x10"},
		"KehaiWorldFileRefused":  {`kehai_problem{code="world_file_refused", coordinator a`: "0x30 1x10"},
		"KehaiStateLost":         {`kehai_state_lost{ coordinator a`: "0x39 1"},
		"KehaiProblem":           {`kehai_problem{code="world_file_differs", coordinator b`: "1x40"},
		// Answers age too, which is no fault of the pathfinder.
		"KehaiUpdatesHeld": {
			`kehai_problem{code="updates_held", coordinator a`: "0x30 1x10", `kehai_snapshot_age_seconds{ pathfinder c`: "0x30 30+30x10",
		},
		"KehaiInstanceTicksLate":  {`kehai_instance_late_ticks_total{ coordinator a`: "0+900x40"},
		"KehaiPartitionsUnled":    {`kehai_partitions_unled{ coordinator a`: "0x30 3x10"},
		"KehaiPartitionsUneven":   {`kehai_partitions{ coordinator a`: "33x40"},
		"KehaiInstancesNearLimit": {`kehai_instances{ coordinator b`: "27000x40"},
		"KehaiMemoryHigh":         {`process_resident_memory_bytes{ pathfinder c`: "990x40"},
	}
	// Of a process's worlds, only the first has an `up`.
	faults["KehaiNotTicking of a later world"] = map[string]string{`up{ coordinator a`: "stale", `kehai_ticks_total{ coordinator a`: "stale"}
	manual := read(t, "../docs/deploy.md")
	for _, a := range alerts(t) {
		if faults[a.Alert] == nil || !strings.Contains(manual, "| `"+a.Alert+"` |") {
			t.Errorf("%s needs a fault here and a row in docs/deploy.md", a.Alert)
		}
	}
	tests := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: 1m\ntests:\n", testenv.Must(filepath.Abs(alertsFile))(t))
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		series := maps.Clone(healthy)
		maps.Copy(series, faults[name])
		tests += "- interval: 30s\n  input_series:\n"
		for key, values := range series {
			f := strings.Fields(key)
			tests += fmt.Sprintf("  - {series: '%snamespace=\"games\",world=\"town\",role=%q,instance=%q}', values: %s}\n", f[0], f[1], f[2], values)
		}
		name, _, _ = strings.Cut(name, " ")
		firing := fmt.Sprintf(`{labels: '{alertname=%q,world="town"}', value: 1}`, name)
		if name == "" {
			firing = ""
		}
		tests += "  promql_expr_test:\n  - expr: count by (alertname, world) (ALERTS{alertstate=\"firing\"})\n" +
			"    eval_time: 20m\n    exp_samples: [" + firing + "]\n"
	}
	run(t, "promtool", "test", "rules", testenv.File(t, "tests.yaml", tests))
}
