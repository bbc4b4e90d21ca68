package loadtest

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed report.html
var reportSource string

// WriteHTML writes the result as one page that needs no script and no other file.
func (r *Result) WriteHTML(w io.Writer) error {
	page := template.Must(template.New("report").Parse(reportSource))
	return page.Execute(w, struct {
		*Result
		Title      string
		Shortfalls []string
		Summary    [][2]string
		Tables     []table
		Plots      []*plot
	}{r, sprintf("%d agents, scenario %s", r.Agents, r.Scenario), r.Shortfalls(), r.summary(), r.tables(), r.plots()})
}

// plots returns those of the plots that have something to show.
func (r *Result) plots() []*plot {
	line := func(name string, value func(*Second) float64) series {
		s := series{Name: name}
		for i := range r.Timeline {
			s.values = append(s.values, value(&r.Timeline[i]))
		}
		return s
	}
	var stages, cores, memory []series
	for i, name := range stageNames {
		stage := line(name, func(s *Second) float64 { return s.StageMS[i] })
		stage.Stacked = true
		stages = append(stages, stage)
	}
	for i, u := range r.Watched {
		cores = append(cores, line(u.Name, func(s *Second) float64 { return s.Cores[i] }))
		memory = append(memory, line(u.Name, func(s *Second) float64 { return megabytes(s.MemoryBytes[i]) }))
	}
	period := 1000 / r.WorldTickRate
	var plots []*plot
	add := func(title string, bound bound, all ...series) {
		if p := newPlot(title, r.Timeline, r.WarmupSeconds, bound, all); p != nil {
			plots = append(plots, p)
		}
	}
	add("Tick time by stage, ms", bound{"tick period", period},
		append(stages, line("slowest tick", func(s *Second) float64 { return s.TickMaxMS }))...)
	add("Update to visible, ms", bound{"three ticks", 3 * period}, line("p99", func(s *Second) float64 { return s.VisibleP99MS }))
	add("Query time, ms", bound{}, line("p99", func(s *Second) float64 { return s.QueryP99MS }))
	add("Queries a second", bound{}, line("answered", func(s *Second) float64 { return s.Queries }))
	add("Agents", bound{}, line("in the world", func(s *Second) float64 { return float64(s.Agents) }))
	add("Maps a second", bound{}, line("computed by propagators", func(s *Second) float64 { return s.NewMaps }))
	add("Into Redis, MB/s", bound{}, line("committed", func(s *Second) float64 { return s.RedisBytes / 1e6 }))
	add("Rows and queries lost", bound{},
		line("skipped", func(s *Second) float64 { return float64(s.Skipped) }),
		line("failed", func(s *Second) float64 { return float64(s.Errors) }))
	add("CPU, cores", bound{}, cores...)
	add("Resident memory, MB", bound{}, memory...)
	return plots
}
