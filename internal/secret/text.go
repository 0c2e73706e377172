package secret

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// span is the part text[from:to] of some text.
type span struct{ from, to int }

// merged sorts spans, and joins those that touch.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var joined []span
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// replace puts a mask in place of each of the merged spans.
func replace(text string, spans []span, mask func(hidden string) string) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	end := 0
	for _, s := range spans {
		out.WriteString(text[end:s.from])
		out.WriteString(mask(text[s.from:s.to]))
		end = s.to
	}
	out.WriteString(text[end:])
	return out.String()
}

// form is a way to write a credential. Its pattern is tried only on text that has its clue, which is much faster.
type form struct {
	clue    string
	pattern *regexp.Regexp
}

// selfEvident are the forms that need no name. The first group is the credential.
var selfEvident = []form{
	{"://", regexp.MustCompile(`://[^\s:/"']*:([^\s/"']+|[^\s\d/"'@][^\s"@]*)@`)},
	{"://", regexp.MustCompile(`https?://([\w-]{20,})@`)},
	{"@tcp(", regexp.MustCompile(`[\w.-]+:(\S+)@tcp\(`)},
	{"jdbc:oracle:", regexp.MustCompile(`jdbc:oracle:\w+:[\w$#]+/([^\s@]+)@`)},
	{"curl", regexp.MustCompile(`\bcurl\b.*[ \t](?:-u|--user)[ \t=]*["']?[^\s:"']*:([^\s"']+)`)},
	{"mysql", regexp.MustCompile(`\bmysql(?:dump|admin)? (?:[^\n;&|]* )?-p["']?([^\s"']+)`)},
	{" '", regexp.MustCompile(`(?i)\b(?:password|identified by) '([^'\n]+)'`)},
	{`"auths"`, regexp.MustCompile(`"auth":\s*"([^"]+)"`)},
	{"Basic ", regexp.MustCompile(`(?i:authorization)\W+Basic ([\w+/=]+)`)},
	{"hooks.slack.com", regexp.MustCompile(`hooks\.slack\.com/\w+/([\w/]+)`)},
	{"Bearer ", regexp.MustCompile(`Bearer ([\w.~+/=-]{12,})`)},
	{"PRIVATE KEY", regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*(.+?)\s*(?:-----END|$)`)},
}

// namedForms have a name in their first group and its value in the second.
var namedForms = []form{
	{"--", regexp.MustCompile(`--([\w.-]+)[ \t]+("[^"\n]*"|'[^'\n]*'|[^\s"'\\-]\S*)`)},
	{"(", regexp.MustCompile(`\(\s*["']([\w.-]+)["'],\s*("[^"\n]*"|'[^'\n]*')\s*\)`)},
	{`"""`, regexp.MustCompile(`(?s)([\w.-]+)[ \t]*=[ \t]*"""\s*(.*?)\s*"""`)},
	{" ", regexp.MustCompile(`(?im)\b((?:api|access|secret|license|private) key)[ \t]*[=:][ \t]*(\S+)`)},
	// A YAML value on a line of its own, and a property with no space after its colon.
	{":\n", regexp.MustCompile(`(?m)([\w.-]+):\n[ \t]+("[^"\n]*"|'[^'\n]*'|[^\s#{\[-]\S*[^\s:])[ \t]*$`)},
	{":", regexp.MustCompile(`(?m)^[ \t]*([\w.-]*(?i:password|passwd)):(\S+)[ \t\r]*$`)},
	{"</", regexp.MustCompile(`<([\w.-]+)>([^<]+)</`)},
	{"value", regexp.MustCompile(`(?:name|key)"?[:=] *"?([\w.-]+)"?,?\s+"?value"?[:=] *("(?:[^"\\\n]|\\.)*"|.+)`)},
	{`,"value"`, regexp.MustCompile(`"name":"([\w.-]+)","value":("(?:[^"\\]|\\.)*")`)},
	{"\n", regexp.MustCompile(`(?m)^[ \t]*([\w.-]+)[ \t]+([^\s=:]\S*[^\s.,:{]);?[ \t\r]*$`)},
}

// credentialsIn finds what text itself shows to be credentials. The spans are in no order.
func credentialsIn(text string) []span {
	spans := loginPasswords(text)
	for _, f := range selfEvident {
		for _, at := range f.find(text) {
			if !noCredential.MatchString(text[at[2]:at[3]]) {
				spans = append(spans, span{at[2], at[3]})
			}
		}
	}
	if !mayNameCredential(text) {
		return spans
	}
	spans = append(spans, assignedCredentials(text)...)
	for _, f := range namedForms {
		for _, at := range f.find(text) {
			if value := unquoted(text, span{at[4], at[5]}); isCredential(text[at[2]:at[3]], text[value.from:value.to]) {
				spans = append(spans, value)
			}
		}
	}
	return spans
}

// encodesCredential reports whether text is base64 of a file with a credential in it, as in a ConfigMap's binaryData.
func encodesCredential(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && utf8.Valid(decoded) && len(credentialsIn(string(decoded))) > 0
}

func (f form) find(text string) [][]int {
	if !strings.Contains(text, f.clue) {
		return nil
	}
	return f.pattern.FindAllStringSubmatchIndex(text, -1)
}

func unquoted(text string, s span) span {
	if s.to-s.from >= 2 && text[s.from] == text[s.to-1] && strings.ContainsRune(`"'`, rune(text[s.from])) {
		return span{s.from + 1, s.to - 1}
	}
	return s
}

var (
	// assignment matches `name = `, `name: ` and `"name":`. A bare colon with no space is a port's or a tag's.
	assignment = regexp.MustCompile(`([\w./-]+)(?:(?:\\?["'])?\]?[ \t]*(?:=>|:=|=|:[ \t])|\\?["']:)[ \t]*`)
	// lineStart matches what may stand before a name that has its line to itself.
	lineStart   = regexp.MustCompile(`^[ \t#;]*(- |export )?["']?$`)
	quoted      = regexp.MustCompile(`^("(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*')`)
	inlineValue = regexp.MustCompile(`^((?:Basic|Bearer) )?[^\s&;]*[^\s&;,"']`)
	collection  = regexp.MustCompile(`^(\{(\s|$|["'}]|\w+: )|\[\s*(\]|\{|$))`)
	blockScalar = regexp.MustCompile(`^[|>][-+\d]*$`)
)

// assignedCredentials finds the values of assignments, as in a configuration file, a command line or a query.
func assignedCredentials(text string) []span {
	if !strings.ContainsAny(text, ":=") {
		return nil
	}
	var spans []span
	next := 0
	for line := range strings.Lines(text) {
		start := next
		next += len(line)
		if !mayNameCredential(line) {
			continue
		}
		line = strings.TrimRight(line, " \t\r\n")
		end := 0
		for _, at := range assignment.FindAllStringSubmatchIndex(line, -1) {
			name, rest := line[at[2]:at[3]], line[at[1]:]
			if at[0] < end || !isCredentialName(name) || collection.MatchString(rest) {
				continue
			}
			ownsLine := lineStart.MatchString(line[:at[2]]) && !strings.HasPrefix(name, "-")
			end = at[1] + valueLength(rest, ownsLine)
			value := unquoted(text, span{start + at[1], start + end})
			if blockScalar.MatchString(rest) {
				value = indentedBlock(text, next, at[2])
			}
			if isCredential(name, text[value.from:value.to]) {
				spans = append(spans, value)
			}
		}
	}
	return spans
}

// valueLength returns the length of the value that the rest of a line begins with.
func valueLength(rest string, ownsLine bool) int {
	if value := quoted.FindString(rest); value != "" {
		return len(value)
	}
	if ownsLine {
		return len(rest)
	}
	return len(inlineValue.FindString(rest))
}

// indentedBlock returns the lines, from the given offset on, that are indented beyond a column.
func indentedBlock(text string, from, column int) span {
	to := from
	for line := range strings.Lines(text[from:]) {
		if strings.TrimSpace(line) != "" && len(line)-len(strings.TrimLeft(line, " ")) <= column {
			break
		}
		to += len(line)
	}
	block := strings.TrimLeft(text[from:to], " ")
	from = to - len(block)
	return span{from, from + len(strings.TrimRight(block, " \r\n"))}
}
