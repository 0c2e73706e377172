package notify

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/text"
)

// Slack refuses a text of over 3,000 characters in a block. These limits are in bytes, after escaping.
const (
	maxBlock = 2900
	maxName  = 500
)

type slackMessage struct {
	// Text is what a notification on a phone shows.
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim keeps Slack from turning @here into a mention, and an address into a link.
	Verbatim bool `json:"verbatim"`
}

// slackPayload puts all text from the cluster in code, where Slack applies no formatting.
func slackPayload(m message) ([]byte, error) {
	var title string
	var details []string
	switch {
	case m.test:
		title = "This is a test of driftd's notifications."
	case m.digest != nil:
		title = m.digest.title()
		details = append(details, codeBlock(m.digest.lines()), "driftd's history has them all.")
	default:
		title = code(m.event.Object().String()) + " " + slackHeadline(m.event)
		if m.event.Application != "" {
			title += " in " + code(m.event.Application)
		}
		if fields := text.Fields(m.event); fields != "" {
			details = append(details, codeBlock(fields))
		}
		if command := escape(m.undo); m.undo != "" && len(command) < maxBlock && !strings.Contains(command, "`") {
			details = append(details, "To undo it:\n```\n"+command+"\n```")
		}
	}
	if m.cluster != "" {
		title = code(m.cluster) + ": " + title
	}
	payload := slackMessage{Text: title}
	for _, section := range append([]string{title}, details...) {
		payload.Blocks = append(payload.Blocks, slackBlock{"section", slackText{"mrkdwn", section, true}})
	}
	return json.Marshal(payload)
}

// slackHeadline sets what happened in bold, and who did it and why in code.
func slackHeadline(e *history.Event) string {
	if e.Type == history.Accepted {
		return "*accepted* " + code(strings.TrimLeft(strings.TrimPrefix(text.Headline(e), "accepted"), ": "))
	}
	what, hasAuthor := strings.CutSuffix(text.Headline(e), " by "+e.AuthorNames())
	headline := "*" + escape(strings.TrimSuffix(what, ",")) + "*"
	if hasAuthor {
		headline += " by " + code(e.AuthorNames())
	}
	return headline
}

// escape spells the three characters with which Slack writes mentions and links.
var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

func code(s string) string {
	if s == "" {
		return ""
	}
	return "`" + fit(strings.ReplaceAll(text.Safe(s), "`", "'"), maxName) + "`"
}

// codeBlock takes lines that are already safe. Slack has no escape for a backquote, so a zero-width space follows each.
func codeBlock(lines string) string {
	return "```\n" + fit(strings.ReplaceAll(lines, "`", "`\u200b"), maxBlock) + "\n```"
}

// fit escapes as much of a text as takes at most so many bytes.
func fit(s string, limit int) string {
	var fitted strings.Builder
	for _, r := range s {
		next := escape(string(r))
		if fitted.Len()+len(next) > limit {
			return fitted.String() + "…"
		}
		fitted.WriteString(next)
	}
	return fitted.String()
}

func (d *digest) title() string {
	if d.AtStart {
		return fmt.Sprintf("*driftd has started, and found drift on objects: %d*", d.Began)
	}
	return fmt.Sprintf("*Many changes by hand: %d began, %d ended*", d.Began, d.Ended)
}

func (d *digest) lines() string {
	var lines []string
	for _, e := range d.Events {
		lines = append(lines, text.Safe(e.Object().String()+"  "+text.Headline(e)))
	}
	if more := d.Began + d.Ended - len(d.Events); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
