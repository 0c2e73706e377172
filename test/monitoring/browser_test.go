package monitoring

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/test/harness"
)

// browser drives one tab of headless Chromium with the DevTools protocol, over
// a pipe. The few calls that it needs do not earn a dependency.
type browser struct {
	t        *testing.T
	in, out  *os.File
	messages *bufio.Reader
	calls    int
	session  string
	// complaints holds the uncaught exceptions and breaches of the Content-Security-Policy.
	complaints []string
}

type params = map[string]any

func startBrowser(t *testing.T, e *harness.Env) *browser {
	cmd := e.Command(harness.Identity{}, harness.Program(t, "chromium", "chromium-browser", "google-chrome"),
		"--headless", "--remote-debugging-pipe", "--user-data-dir="+filepath.Join(e.Dir, "chromium"),
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--hide-scrollbars", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	childIn, out, err := os.Pipe()
	must(t, err)
	in, childOut, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{childIn, childOut}
	process := e.Spawn(cmd)
	must(t, childIn.Close())
	must(t, childOut.Close())
	b := &browser{t: t, in: in, out: out, messages: bufio.NewReader(in)}
	t.Cleanup(func() {
		must(t, out.Close()) // Chromium then exits, and leaves its folder alone
		process.Wait()
		must(t, in.Close())
		if len(b.complaints) > 0 {
			t.Errorf("the browser complains:\n%s", strings.Join(b.complaints, "\n"))
		}
	})

	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}, &target)
	b.call("Browser.grantPermissions", params{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}}, nil)
	b.session = target.SessionID
	b.call("Runtime.enable", params{}, nil)
	b.call("Log.enable", params{}, nil)
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	b.resize(1360, 900)
	return b
}

func (b *browser) call(method string, arguments params, result any) {
	b.t.Helper()
	must(b.t, b.try(method, arguments, result))
}

func (b *browser) try(method string, arguments params, result any) error {
	b.t.Helper()
	b.calls++
	request := params{"id": b.calls, "method": method, "params": arguments}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, err := json.Marshal(request)
	must(b.t, err)
	_, err = b.out.Write(append(encoded, 0))
	must(b.t, err)
	must(b.t, b.in.SetReadDeadline(time.Now().Add(harness.Deadline)))
	for {
		raw, err := b.messages.ReadString(0)
		must(b.t, err)
		var message struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
		}
		must(b.t, json.Unmarshal([]byte(raw[:len(raw)-1]), &message))
		switch {
		case message.Method == "Runtime.exceptionThrown", message.Method == "Log.entryAdded" && strings.Contains(raw, `"source":"security"`):
			b.complaints = append(b.complaints, raw)
		case message.ID != b.calls:
		case message.Error != nil:
			return fmt.Errorf("%s: %s", method, message.Error)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
}

// eval returns the value of a script as a string, or why it has none.
func (b *browser) eval(script string) string {
	b.t.Helper()
	var answer struct {
		Result struct{ Value, Description string }
	}
	if err := b.try("Runtime.evaluate", params{"expression": "(async () => String(await (" + script + ")))()", "awaitPromise": true}, &answer); err != nil {
		return err.Error()
	}
	return answer.Result.Value + answer.Result.Description
}

func (b *browser) wait(script, want string) {
	b.t.Helper()
	harness.EventuallyEqual(b.t, script, want, func() string { return b.eval(script) })
}

// near waits until a script gives a number of pixels, give or take the rounding.
func (b *browser) near(script, want string) {
	b.t.Helper()
	b.wait(fmt.Sprintf(`(got => Math.abs(got - (%s)) <= 2 ? %[1]q : got)(%s)`, want, script), want)
}

// shows waits until the elements that match a selector show these texts, joined by "|".
func (b *browser) shows(selector, want string) {
	b.t.Helper()
	b.wait(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText.trim()).join("|")`, selector), want)
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.call("Page.navigate", params{"url": url}, nil)
	b.shows("#connection", "live")
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.wait(fmt.Sprintf(`document.querySelector(%q).click()`, selector), "undefined")
}

// search types as a user does, starting with the keyboard shortcut.
func (b *browser) search(text string) {
	b.t.Helper()
	b.eval(`document.activeElement.blur()`)
	b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": "/", "text": "/"}, nil)
	b.eval(`document.activeElement.select()`)
	b.call("Input.insertText", params{"text": text}, nil)
}

// press sends a key that types nothing, or Enter.
func (b *browser) press(key string) {
	b.t.Helper()
	event := params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	b.call("Input.dispatchKeyEvent", event, nil)
	b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key}, nil)
}

func (b *browser) focus(selector string) {
	b.t.Helper()
	b.wait(fmt.Sprintf(`document.querySelector(%q).focus()`, selector), "undefined")
}

func (b *browser) hasFocus(selector string) {
	b.t.Helper()
	b.wait(fmt.Sprintf(`document.activeElement.matches(%q) || document.activeElement.cloneNode().outerHTML`, selector), "true")
}

// visible waits until exactly these of the list and the details are on the page.
func (b *browser) visible(want string) {
	b.t.Helper()
	b.wait(`["#list", ".detail"].filter(s => document.querySelector(s)?.checkVisibility()).join(" ")`, want)
}

func (b *browser) choose(selector, value string) {
	b.t.Helper()
	b.wait(fmt.Sprintf(`(e => (e.value = %q, e.dispatchEvent(new Event("input", {bubbles: true}))))(document.querySelector(%q))`, value, selector), "true")
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1.5, "mobile": false}, nil)
}

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}
