package metrics

import (
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/output/text"
)

// other is the label value that stands for all those past a cap.
const other = "(other)"

// maxValue is the longest label value in bytes. Any object's name fits.
const maxValue = 256

// routingLabels turns object label keys into label names: costCenter becomes
// label_costcenter. kube-state-metrics differs, and would give label_cost_center.
func routingLabels(keys []string) ([]string, error) {
	names, taken := make([]string, len(keys)), map[string]string{}
	for i, key := range keys {
		if faults := validation.IsQualifiedName(key); len(faults) > 0 {
			return nil, fmt.Errorf("%q is not a label key: %s", key, faults[0])
		}
		names[i] = "label_" + strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return '_'
		}, key)
		if first, ok := taken[names[i]]; ok {
			return nil, fmt.Errorf("%q and %q would both become %s", first, key, names[i])
		}
		taken[names[i]] = key
	}
	return names, nil
}

// labelValue makes text from the cluster fit for a label, and so for an alert's
// message. A long value ends in a checksum, which keeps it apart from its siblings.
func labelValue(s string) string {
	s = text.Safe(s)
	if len(s) <= maxValue {
		return s
	}
	end := fmt.Sprintf("...%08x", crc32.ChecksumIEEE([]byte(s)))
	return strings.ToValidUTF8(s[:maxValue-len(end)], "") + end
}

// valueCap lets a label take a limited number of values, first come first served.
type valueCap struct {
	limit int
	seen  map[string]bool
}

func newValueCap(limit int) valueCap { return valueCap{limit, map[string]bool{}} }

// admit returns value, or other if there is no room for it. The empty value always has room.
func (c valueCap) admit(value string) string {
	if value == "" || c.seen[value] {
		return value
	}
	if len(c.seen) >= c.limit {
		return other
	}
	c.seen[value] = true
	return value
}
