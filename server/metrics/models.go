package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"tcserve/chat"
)

var (
	loadedGauge  = prometheus.NewDesc("tcserve_model_loaded", "1 if the model is in memory.", []string{"model"}, nil)
	runningGauge = prometheus.NewDesc("tcserve_requests_running", "Requests that have a slot.", []string{"model"}, nil)
	waitingGauge = prometheus.NewDesc("tcserve_requests_waiting", "Requests that wait for a slot.", []string{"model"}, nil)
)

// modelGauges is the collector of each model's state at the time of a scrape.
type modelGauges struct{ backend chat.Backend }

func (modelGauges) Describe(out chan<- *prometheus.Desc) {
	out <- loadedGauge
	out <- runningGauge
	out <- waitingGauge
}

func (g modelGauges) Collect(out chan<- prometheus.Metric) {
	for _, m := range g.backend.Models() {
		loaded := 0
		if m.Loaded {
			loaded = 1
		}
		for gauge, value := range map[*prometheus.Desc]int{loadedGauge: loaded, runningGauge: m.Running, waitingGauge: m.Waiting} {
			out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, float64(value), label(m.Name))
		}
	}
}
