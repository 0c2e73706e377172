package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// mention is a credential's name in some text.
type mention struct {
	name string
	// at is where the name is, and line where its line is, less the spaces at both ends.
	at, line span
}

// mentions returns the words of text that are credentials' names, in order. Lower is the text in lower case.
func mentions(text, lower string) (found []mention) {
	var words []span
	for _, stem := range stems {
		words = append(words, around(lower, stem, inName)...)
	}
	var line span
	for _, word := range merged(words) {
		name := text[word.from:word.to]
		if !isCredentialName(name) && !isCredentialName(path.Base(name)) {
			continue
		}
		if word.from >= line.to {
			line = lineAround(text, word)
		}
		found = append(found, mention{name, word, line})
	}
	return found
}

func inName(c byte) bool {
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("_./-", c) >= 0
}

func lineAround(text string, word span) span {
	before := text[strings.LastIndexByte(text[:word.from], '\n')+1 : word.from]
	after, _, _ := strings.Cut(text[word.to:], "\n")
	return span{word.from - len(strings.TrimLeft(before, " \t")), word.to + len(strings.TrimRight(after, " \t\r"))}
}

// namedForm is a way to write a value after its name, other than an assignment.
type namedForm struct {
	// fits looks at the name and the text before it.
	fits func(before string, m mention) bool
	// value is tried on the text after the name. Its group is the value.
	value pattern
}

var namedForms = []namedForm{
	{isFlag, lazy(`^[ \t]+("[^"\n]*"|'[^'\n]*'|[^\s"'\\-]\S*)`)},
	{follows("("), lazy(`^["'],\s*("[^"\n]*"|'[^'\n]*')\s*\)`)},
	{follows("<"), lazy(`^>([^<]+)</`)},
	{follows("<name>"), lazy(`^</name>\s*<value>([^<]+)</`)},
	{follows("_header"), lazy(`^[ \t]+("[^"\n$]*"|[^\s"$;]+)`)},
	{isHeader, lazy(`^:([^\s"'$@][^\s"'@]*)`)},
	{inConnectionString, lazy(`^=(\{[^{}\n]*\}|[^;\n"']+);`)},
	{follows("name", "key"), lazy(`^"?,?\s+"?value"?[:=] *("(?:[^"\\\n]|\\.)*"|.+)`)},
	{follows("name"), lazy(`^","value":("(?:[^"\\]|\\.)*")`)},
	{anywhere, lazy(`^[ \t]*=[ \t]*"""\s*((?s).*?)\s*"""`)},
	// A YAML value on a line of its own, a directive, and a property with no space after its colon.
	{anywhere, lazy(`^:\r?\n[ \t]+("[^"\n]*"|'[^'\n]*'|[^\s#{\[-]\S*[^\s:])[ \t\r]*(?m:$)`)},
	{startsLine, lazy(`^[ \t]+([^\s=:]\S*[^\s.,:{]);?[ \t\r]*(?m:$)`)},
	{isPasswordProperty, lazy(`^:(\S+)[ \t\r]*(?m:$)`)},
}

func anywhere(string, mention) bool       { return true }
func startsLine(_ string, m mention) bool { return m.at.from == m.line.from }
func isHeader(_ string, m mention) bool   { return strings.HasPrefix(strings.ToLower(m.name), "x-") }

func inConnectionString(before string, _ mention) bool { return strings.HasSuffix(before, ";") }

func isFlag(before string, m mention) bool {
	return strings.Contains(m.name, "--") || strings.HasPrefix(m.name, "-") && strings.HasSuffix(before, " ")
}

// isPasswordProperty is for passwords alone, as vault-token:1.2 is an image.
func isPasswordProperty(before string, m mention) bool {
	name := strings.ToLower(m.name)
	return startsLine(before, m) && (strings.HasSuffix(name, "password") || strings.HasSuffix(name, "passwd"))
}

// follows fits a name that has one of the leads before it, but for spaces, quotes and signs of assignment.
func follows(leads ...string) func(string, mention) bool {
	return func(before string, _ mention) bool {
		before = strings.TrimRight(before, " \t\r\n\f\"':=")
		return slices.ContainsFunc(leads, func(lead string) bool { return strings.HasSuffix(before, lead) })
	}
}

// namedCredentials finds the values that follow the given names. To keep the time
// linear, a form is not tried on a name inside the value that it found last.
func namedCredentials(text string, names []mention) []span {
	spans := assignedCredentials(text, names)
	for _, f := range namedForms {
		end := 0
		for _, m := range names {
			m.name = m.name[strings.LastIndexByte(m.name, '/')+1:] // only an assignment's name has a prefix
			m.at.from = m.at.to - len(m.name)
			if m.at.from < end || !f.fits(text[:m.at.from], m) {
				continue
			}
			at := f.value().FindStringSubmatchIndex(text[m.at.to:])
			if at == nil {
				continue
			}
			end = m.at.to + at[3]
			if value := unquoted(text, span{m.at.to + at[2], end}); isCredential(m.name, text[value.from:value.to]) {
				spans = append(spans, value)
			}
		}
	}
	return spans
}

var (
	// assignment matches what follows the name in `name = `, `name: ` and `"name":`.
	// A bare colon with no space is a port's or a tag's.
	assignment = regexp.MustCompile(`^(?:(?:\\?["'])?\]?[ \t]*(?:=>|:=|=|:[ \t])|\\?["']:)[ \t]*`)
	// lineStart matches what may stand before a name that has its line to itself.
	lineStart   = regexp.MustCompile(`^[ \t#;]*(- |export )?["']?$`)
	quoted      = regexp.MustCompile(`^("(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*')`)
	inlineValue = regexp.MustCompile(`^((?:Basic|Bearer) )?[^\s&;]*[^\s&;,"']`)
	collection  = regexp.MustCompile(`^(\{(\s|$|["'}]|\w+: )|\[\s*(\]|\{|$))`)
	blockScalar = regexp.MustCompile(`^([&!]\S* +)*[|>][-+\d]*( +#.*)?$`)
)

// assignedCredentials finds the values of assignments, as in a configuration file, a command line or a query.
func assignedCredentials(text string, names []mention) (spans []span) {
	end := 0
	for i, m := range names {
		sign := assignment.FindString(text[m.at.to:m.line.to])
		from := m.at.to + len(sign)
		rest := text[from:m.line.to]
		if sign == "" || m.at.from < end || !isCredentialName(m.name) || collection.MatchString(rest) {
			continue
		}
		isFirst := i == 0 || names[i-1].line != m.line
		ownsLine := isFirst && lineStart.MatchString(text[m.line.from:m.at.from]) && !strings.HasPrefix(m.name, "-")
		end = from + valueLength(rest, ownsLine)
		value := unquoted(text, span{from, end})
		if blockScalar.MatchString(rest) {
			value = indentedBlock(text, m.at.from)
		}
		if isCredential(m.name, text[value.from:value.to]) {
			spans = append(spans, value)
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

// indentedBlock returns the lines that follow the key at an offset, and are indented beyond it.
func indentedBlock(text string, key int) span {
	column := key - strings.LastIndexByte(text[:key], '\n') - 1
	_, below, _ := strings.Cut(text[key:], "\n")
	from := len(text) - len(below)
	to := from
	for line := range strings.Lines(below) {
		if strings.TrimSpace(line) != "" && len(line)-len(strings.TrimLeft(line, " ")) <= column {
			break
		}
		to += len(line)
	}
	block := strings.TrimLeft(text[from:to], " ")
	from = to - len(block)
	return span{from, from + len(strings.TrimRight(block, " \r\n"))}
}
