package secret

import (
	"strings"
	"testing"
)

// BenchmarkText searches a dashboard, which has many of the clues and no credential.
func BenchmarkText(b *testing.B) {
	const panel = `{
  "title": "Tokens issued, by key",
  "links": [{"url": "https://grafana.example.com/d/auth?from=now-1h"}],
  "targets": [{"expr": "sum(rate(mysql_auth_total{job='api'}[5m] @ end()))", "timeField": "@timestamp"}],
  "thresholds": {"steps": [{"color": "green", "value": null}, {"color": "red", "value": 80}]},
  "tags": [{"key": "secret", "operator": "="}]
},
`
	dashboard := strings.Repeat(panel, 500)
	for name, text := range map[string]string{
		"indented": dashboard, "minified": strings.Join(strings.Fields(dashboard), ""),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if (*Known)(nil).Text(text) != text {
					b.Fatal("something is hidden")
				}
			}
		})
	}
}
