package report

import "testing"

func TestTable(t *testing.T) {
	const rate Figure = "Rate"
	got := Table([]Column{Median(rate), Range(rate), Ratio("Lead", rate)}, []Row{
		{"odd", []Figures{{rate: 1_234_567}, {rate: 0.5}, {rate: 2468}}},
		{"even", []Figures{{rate: 130}, {rate: 70}}},
	})
	const want = `|  | Rate | Range | Lead |
| --- | --: | --: | --: |
| odd | 2,470 | 0.50–1,230,000 |  |
| even | 100 | 70.0–130 | 24.7× |
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
