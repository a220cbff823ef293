package sender

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// How far a signed timestamp may be from now, either way.
const (
	tolerance       = 5 * time.Minute
	linearTolerance = time.Minute
)

// grafanaTimestamp is the name to give Grafana's optional timestamp header, which has no default.
const grafanaTimestamp = "X-Grafana-Alerting-Timestamp"

var (
	errWrongSignature = errors.New("does not match the body; check that both sides have the same secret and that no proxy changes the body")
	errNotSeconds     = errors.New("comes with a timestamp that is not whole seconds since 1970")
	errNoStripeTime   = errors.New("is not in the form t=<seconds>,v1=<hex>")
	errNoKey          = errors.New("needs a signing token (" + keyPrefix + " followed by base64) as the connector's secret")
)

// digest says how a header spells an HMAC-SHA256.
type digest struct {
	label         string
	labelOptional bool
	decode        func(string) ([]byte, error)
	// form shows the spelling in errors.
	form string
}

func (d digest) checkBody(s *Sender, r *Request, value string) error {
	return d.check(s, value, "", r.Body)
}

// check looks for the HMAC of lead and body among value's comma-separated entries,
// of which there are several while a sender rotates its secret.
func (d digest) check(s *Sender, value, lead string, body []byte) error {
	var want []byte
	for entry := range strings.SplitSeq(value, ",") {
		text, labelled := cutLabel(entry, d.label)
		if !labelled && !d.labelOptional {
			continue
		}
		got, err := d.decode(text)
		if err != nil || len(got) != sha256.Size {
			continue
		}
		if want == nil {
			want = s.sign(lead, body)
		}
		if hmac.Equal(got, want) {
			return nil
		}
	}
	if want == nil {
		return fmt.Errorf("holds no HMAC-SHA256 in the form %s", d.form)
	}
	return errWrongSignature
}

func (s *Sender) sign(lead string, body []byte) []byte {
	mac := s.macs.Get().(hash.Hash)
	defer s.macs.Put(mac)
	mac.Reset()
	mac.Write([]byte(lead))
	mac.Write(body)
	return mac.Sum(nil)
}

func checkStripe(s *Sender, r *Request, value string) error {
	for entry := range strings.SplitSeq(value, ",") {
		if stamp, ok := cutLabel(entry, "t="); ok {
			return checkStamped(r, stamp, versionHex.check(s, value, stamp+".", r.Body))
		}
	}
	return errNoStripeTime
}

func checkGrafana(s *Sender, r *Request, value string) error {
	if stamp := r.Header.Get(grafanaTimestamp); stamp != "" {
		return checkStamped(r, stamp, bareHex.check(s, value, stamp+":", r.Body))
	}
	if err := bareHex.checkBody(s, r, value); err != nil {
		return fmt.Errorf("%w; a timestamp header must be named %s", err, grafanaTimestamp)
	}
	return nil
}

func checkSlack(s *Sender, r *Request, value string) error {
	stamp := r.Header.Get("X-Slack-Request-Timestamp")
	return checkStamped(r, stamp, slackHex.check(s, value, "v0:"+stamp+":", r.Body))
}

// checkLinear reads the time from the body, once the signature has vouched for it.
func checkLinear(s *Sender, r *Request, value string) error {
	if err := bareHex.checkBody(s, r, value); err != nil {
		return err
	}
	if stamp := gjson.GetBytes(r.Body, "webhookTimestamp"); stamp.Exists() {
		return checkTime(time.UnixMilli(stamp.Int()), r.Now, linearTolerance)
	}
	return nil
}

// standardProof is Standard Webhooks with header names that start with prefix.
func standardProof(prefix string) proof {
	idHeader, stampHeader := prefix+"Id", prefix+"Timestamp"
	return proof{header: prefix + "Signature", check: func(s *Sender, r *Request, value string) error {
		id, stamp := r.Header.Get(idHeader), r.Header.Get(stampHeader)
		switch {
		case s.standard == nil:
			return errNoKey
		case id == "":
			return fmt.Errorf("comes without the %s header", idHeader)
		case stamp == "":
			return fmt.Errorf("comes without the %s header", stampHeader)
		}
		signed := http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {stamp}, "Webhook-Signature": {value}}
		var verdict error
		// Verify would read the real clock, and the library's errors quote the request.
		if s.standard.VerifyIgnoringTimestamp(r.Body, signed) != nil {
			verdict = errWrongSignature
		}
		return checkStamped(r, stamp, verdict)
	}}
}

// checkStamped adds the check of a signed timestamp to the verdict on its signature.
// A wrong signature comes first, so that only a real sender's clock is ever blamed.
func checkStamped(r *Request, stamp string, verdict error) error {
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil {
		return errNotSeconds
	}
	if verdict != nil {
		return verdict
	}
	return checkTime(time.Unix(seconds, 0), r.Now, tolerance)
}

func checkTime(signed, now time.Time, limit time.Duration) error {
	age := now.Sub(signed).Truncate(time.Second)
	switch {
	case age > limit:
		return fmt.Errorf("has a stale timestamp, %s old where %s is allowed; the request is a replay, or a clock is wrong", age, limit)
	case age < -limit:
		return fmt.Errorf("has a timestamp %s in the future where %s is allowed; check both clocks", age.Abs(), limit)
	}
	return nil
}
