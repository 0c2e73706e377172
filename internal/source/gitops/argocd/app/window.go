package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a window names its time zone, and driftd's image has no zone files

	"github.com/robfig/cron/v3"
)

// Window is a sync window of an AppProject.
type Window struct {
	// Kind is "allow" or "deny".
	Kind     string `json:"kind"`
	Schedule string `json:"schedule"`
	Duration string `json:"duration"`
	TimeZone string `json:"timeZone"`

	Applications []string `json:"applications"`
	Clusters     []string `json:"clusters"`
	Namespaces   []string `json:"namespaces"`
	AndOperator  bool     `json:"andOperator"`
}

// Windows are those that apply to one Application, as Argo CD's API gives them.
type Windows struct {
	Assigned []Window `json:"assignedWindows"`
	Active   []Window `json:"activeWindows"`
}

// WindowsAt picks from a project's windows those that apply to the Application.
func (a *Application) WindowsAt(all []Window, now time.Time) (Windows, error) {
	var windows Windows
	for _, w := range all {
		if !w.appliesTo(a) {
			continue
		}
		active, err := w.activeAt(now)
		if err != nil {
			return Windows{}, fmt.Errorf("the sync window %q: %w", w.Schedule, err)
		}
		windows.Assigned = append(windows.Assigned, w)
		if active {
			windows.Active = append(windows.Active, w)
		}
	}
	return windows, nil
}

// Hold says why the windows bar an automated sync, and so a repair, or returns "".
func (w Windows) Hold(a *Application) string {
	denies := func(w Window) bool { return w.Kind == "deny" }
	allows := func(w Window) bool { return w.Kind == "allow" }
	switch {
	case slices.ContainsFunc(w.Active, denies):
		return "a sync window denies changes to " + a.String()
	case slices.ContainsFunc(w.Assigned, allows) && !slices.ContainsFunc(w.Active, allows):
		return "no sync window allows changes to " + a.String() + " now"
	}
	return ""
}

func (w Window) appliesTo(a *Application) bool {
	var met []bool
	add := func(patterns []string, names ...string) {
		if len(patterns) > 0 {
			matches := func(name string) bool { return name != "" && MatchAny(patterns, name) }
			met = append(met, slices.ContainsFunc(names, matches))
		}
	}
	to := a.Spec.Destination
	add(w.Applications, a.Name)
	add(w.Clusters, to.Name, to.Server)
	add(w.Namespaces, cmp.Or(to.Namespace, " ")) // * also matches no namespace
	return slices.Contains(met, true) && (!w.AndOperator || !slices.Contains(met, false))
}

func (w Window) activeAt(now time.Time) (bool, error) {
	if !strings.Contains(w.Schedule, " ") { // the parser panics at a time zone with nothing after it
		return false, errors.New("want five fields")
	}
	schedule, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(w.Schedule)
	if err != nil {
		return false, err
	}
	duration, err := time.ParseDuration(w.Duration)
	if err != nil {
		return false, err
	}
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil {
		zone = time.UTC // as Argo CD does
	}
	return schedule.Next(now.In(zone).Add(-duration)).Before(now), nil
}
