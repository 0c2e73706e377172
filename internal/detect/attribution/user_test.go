package attribution

import (
	"testing"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

func TestTheCauseThatAUserGives(t *testing.T) {
	listed := Users{Deployers: []string{"system:serviceaccount:ci:*"}}
	for _, c := range []struct {
		users             Users
		name              string
		writing, deleting report.Cause
	}{
		{Users{}, "ada", "", report.Edit},
		{Users{}, "system:admin", "", report.Edit},
		{Users{}, "system:serviceaccount:argocd:controller", "", ""},
		{Users{}, "hcpService", "", ""},
		{listed, "", "", ""},
		{listed, "ada", report.Edit, report.Edit},
		{listed, "system:serviceaccount:ci:deploy", report.Release, report.Release},
		{listed, "system:serviceaccount:argocd:controller", "", ""},
	} {
		if writing, deleting := c.users.Writing(c.name).Cause, c.users.Deleting(c.name).Cause; writing != c.writing || deleting != c.deleting {
			t.Errorf("%q with %v: a write is %q and a deletion %q, want %q and %q", c.name, c.users, writing, deleting, c.writing, c.deleting)
		}
	}
}

func TestRestoreAppliesOnlyToWhatWasNotSeenArrive(t *testing.T) {
	then, now := time.Unix(100, 0), time.Unix(200, 0)
	result := compare.Result{Findings: []compare.Finding{{Path: fieldpath.MakePathOrDie("a"), Change: compare.Modified, Manager: "k9s", Class: compare.Person}}}
	previous := &report.Object{State: report.Drifted, Since: then, Fields: []report.Field{
		{Path: ".a", Change: "modified", Manager: "k9s", Cause: report.Release, User: "pipeline", FirstSeen: then},
	}}
	var none *History
	unseen := none.Next(result, Step{First: true, Time: now}).Restore(previous)
	if e := unseen.Entries[0]; e.User != "pipeline" || e.Cause != report.Release || e.Author != ByDeployer || !e.FirstSeen.Equal(then) || !unseen.Since.Equal(then) {
		t.Errorf("an unseen difference is %+v, since %s", e, unseen.Since)
	}
	seen := none.Next(result, Step{Author: ByHand, ResourceVersion: "7", User: User{Name: "ada"}, Time: now}).Restore(previous)
	if e := seen.Entries[0]; e.User != "ada" || e.Cause != report.Edit {
		t.Errorf("a difference that was seen arrive is %+v", e)
	}
	if user := seen.WithUser("7", User{}).Entries[0].User; user != "" {
		t.Errorf("%s is still named once that is taken back", user)
	}
}

func TestRestoreNamesADeletionWhoseReviewOnlyAnotherReplicaHad(t *testing.T) {
	then := time.Unix(100, 0)
	previous := &report.Object{State: report.Missing, Cause: report.Edit, User: "ada", Since: then}
	for later, want := range map[time.Duration]Entry{
		time.Second: {User: "ada", Cause: report.Edit},
		time.Minute: {Cause: report.Unclear}, // another deletion
	} {
		var none *History
		got := none.Next(compare.Result{Missing: true}, Step{ResourceVersion: "7", Time: then.Add(later)}).Restore(previous).Absence
		if got.User != want.User || got.Cause != want.Cause {
			t.Errorf("seen %s later: %+v, want %+v", later, got, want)
		}
	}
}
