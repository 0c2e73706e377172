package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/test/observer"
)

// scene drives a Webhook with no server, on a fake clock.
type scene struct {
	*Webhook
	t *testing.T
	// apiVersion is that of the watch.
	apiVersion string

	mu sync.Mutex
	// told holds the answer for the latest write, and each revision of it.
	told []string
}

func play(t *testing.T, c observer.Credentials, story func(*scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w, _ := newWebhook(t, c)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go w.matcher.run(ctx)
		story(&scene{Webhook: w, t: t, apiVersion: "apps/v1"})
	})
}

// hear queues reviews, and leaves them for the next write to find there.
func (s *scene) hear(reviews ...string) {
	for _, review := range reviews {
		reserved, _ := s.queue.reserve(len(review))
		s.queue.add(queuedReview{body: []byte(review), received: time.Now(), reserved: reserved})
	}
}

func (s *scene) see(before, after *state) Writer {
	write := Write{APIVersion: s.apiVersion}
	if before != nil {
		write.Before = before.live(s.t)
	}
	if after != nil {
		write.After = after.live(s.t)
	}
	writer := s.Writer(write, func(w Writer) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.told = append(s.told, w.User)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.told = []string{writer.User}
	return writer
}

func (s *scene) answers() []string {
	s.queue.catchUp(maxQueuedBytes)
	time.Sleep(2 * peerDelay)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.told
}

func TestWhoIsNamed(t *testing.T) {
	edit := func(s *scene) { s.see(&deployed, &edited) }
	remove := func(s *scene) { s.see(&deployed, nil) }
	after := func(then func(*scene), reviews ...string) func(*scene) {
		return func(s *scene) { s.hear(reviews...); then(s) }
	}
	byAda, byAnotherTool := update("ada", deployed, edited), edited
	byAnotherTool.manager = "operator"

	credentials := newCredentials(t)
	for name, c := range map[string]struct {
		story func(*scene)
		want  []string
	}{
		"an edit":                         {after(edit, byAda), []string{"ada"}},
		"a review that is sent twice":     {after(edit, byAda, byAda), []string{"ada"}},
		"no review":                       {edit, []string{""}},
		"the winner of a conflict":        {after(edit, update("bob", deployed, otherEdit), byAda), []string{"ada"}},
		"another change, refused":         {after(edit, update("bob", deployed, otherEdit)), []string{""}},
		"that change by another tool":     {after(edit, update("bob", deployed, byAnotherTool)), []string{""}},
		"that change to another version":  {after(edit, update("bob", otherEdit, edited)), []string{""}},
		"that change to another object":   {after(edit, strings.ReplaceAll(byAda, "u1", "u2")), []string{""}},
		"two users who fit":               {after(edit, update("bob", deployed, edited), byAda), []string{""}},
		"a dry run":                       {after(edit, strings.Replace(byAda, `"oldObject"`, `"dryRun": true, "oldObject"`, 1)), []string{""}},
		"an empty list that storage lost": {after(edit, strings.ReplaceAll(byAda, `"replicas"`, `"volumes": [], "replicas"`)), []string{"ada"}},
		"a late review":                   {func(s *scene) { edit(s); s.hear(byAda) }, []string{"", "ada"}},
		"a late rival":                    {func(s *scene) { after(edit, byAda)(s); s.hear(update("bob", deployed, edited)) }, []string{"ada", ""}},
		"too many requests":               {after(edit, slices.Repeat([]string{byAda}, maxPerVersion+1)...), []string{""}},
		"a long queue, read first": {func(s *scene) {
			s.hear(slices.Repeat([]string{deletion("bob", otherEdit)}, 200)...)
			after(edit, byAda)(s)
		}, []string{"", "ada"}},
		"a watch of another API version": {func(s *scene) {
			s.apiVersion = "apps/v2"
			after(edit, strings.ReplaceAll(byAda, "containers", "pods"))(s)
		}, []string{"ada"}},
		"a watch of metadata": {func(s *scene) { s.apiVersion = ""; after(edit, byAda)(s) }, []string{"ada"}},

		"a creation": {func(s *scene) {
			s.hear(reviewOf("ada", "CREATE", fmt.Sprint(`"object": `, deployed)))
			s.see(nil, &deployed)
		}, []string{"ada"}},
		"a creation whose result has since changed": {func(s *scene) {
			s.hear(reviewOf("ada", "CREATE", fmt.Sprint(`"object": `, deployed)))
			s.see(nil, &edited)
		}, []string{""}},

		"a scaling": {func(s *scene) {
			s.hear(scaling("bob", deployed, 5), scaling("ada", deployed, 0))
			s.see(&deployed, &scaledDown)
		}, []string{"ada"}},
		"a refused scaling, then an edit": {after(edit, scaling("bob", deployed, 0)), []string{""}},

		"a deletion":                       {after(remove, deletion("ada", deployed)), []string{"ada"}},
		"two deletions":                    {after(remove, deletion("ada", deployed), deletion("bob", deployed)), []string{""}},
		"a refused deletion, then an edit": {after(edit, deletion("bob", deployed), byAda), []string{"ada"}},
		"a refused deletion, long ago": {func(s *scene) {
			s.hear(deletion("bob", deployed))
			time.Sleep(2 * freshness)
			remove(s)
		}, []string{""}},
		"a deletion just after a review was dropped": {func(s *scene) {
			s.drop(errQueueFull)
			after(remove, deletion("bob", deployed))(s)
		}, []string{""}},
		"a deletion that a finalizer held up": {func(s *scene) {
			s.hear(deletion("ada", deployed))
			s.see(&deployed, &terminating)
			time.Sleep(time.Hour)
			s.hear(deletion("kubelet", terminating))
			s.see(&terminating, nil)
		}, []string{"ada"}},
		"two deletions, heard by two replicas": {func(s *scene) {
			s.options.Peers = []string{"127.0.0.1:1"} // nothing is sent: the peers do not run
			after(remove, deletion("ada", deployed))(s)
			s.hear(deletion("bob", deployed))
		}, []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, credentials, func(s *scene) {
				c.story(s)
				if got := s.answers(); !slices.Equal(got, c.want) {
					s.t.Errorf("the caller was told %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestAWriterKnowsWhichFieldsItChanged(t *testing.T) {
	play(t, newCredentials(t), func(s *scene) {
		s.hear(update("ada", deployed, edited))
		writer := s.see(&deployed, &edited)
		image := fieldpath.MakePathOrDie("spec", "containers", fieldpath.KeyByFields("name", "web"), "image")
		imageChanged, known := writer.Changed(image)
		if replicasChanged, _ := writer.Changed(fieldpath.MakePathOrDie("spec", "replicas")); !known || !imageChanged || replicasChanged {
			s.t.Error("want the image changed, and the replicas not")
		}
	})
}

func TestRequestsAreBounded(t *testing.T) {
	m := newMatcher(&counts{})
	for i := range 5 * maxRequests {
		m.add(request{from: version{uid: fmt.Sprint(i)}})
	}
	if n := len(m.transitions.current) + len(m.transitions.previous); n > 2*maxRequests {
		t.Errorf("%d requests are kept, want at most %d", n, 2*maxRequests)
	}
	if m.transitions.get(version{uid: fmt.Sprint(4 * maxRequests)}) == nil {
		t.Error("a recent request is lost")
	}
}
