package manifest

import (
	"strings"
	"testing"
)

func TestAnObjectReadsTheSameAtAnySize(t *testing.T) {
	for _, size := range []int{1, compressFrom, 100 * compressFrom} {
		value := strings.Repeat("x", size)
		declare := func(text string) *Object {
			return expect(t, loadText(t, "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {team: shop}\ndata:\n  text: "+text+"\n"), "a").Objects[0]
		}
		o := declare(value)
		want := `{"apiVersion":"v1","data":{"text":"` + value + `"},"kind":"ConfigMap","metadata":{"labels":{"team":"shop"},"name":"a"}}`
		if string(o.JSON()) != want {
			t.Errorf("%d bytes: the JSON is %.80s", size, o.JSON())
		}
		if got := o.Metadata(); got.Name != "a" || got.Labels["team"] != "shop" {
			t.Errorf("%d bytes: the metadata is %v", size, got)
		}
		if got := o.Locate([]string{"data", "text"}).Line; got != 7 {
			t.Errorf("%d bytes: the text is on line %d, want 7", size, got)
		}
		if !o.SameJSON(declare(value)) || o.SameJSON(declare(value[1:]+"z")) {
			t.Errorf("%d bytes: SameJSON does not follow the last byte of the text", size)
		}
		if held := len(o.content.data); held >= compressFrom {
			t.Errorf("%d bytes: %d are held", size, held)
		}
	}
}
