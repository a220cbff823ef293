package sender

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// maxJWTBytes bounds the JSON that is parsed before a JWT's signature can be checked.
const maxJWTBytes = 8 << 10

var (
	errWrongToken = errors.New("does not match the connector's secret")
	errNotBearer  = errors.New("is not in the form Bearer <secret>")
	errNotLogin   = errors.New("is neither Bearer <secret> nor basic authentication with the secret as password")
	errNotJWT     = errors.New("is not a JWT; without one, add ?token=<secret> to the URL")
	errWrongJWT   = errors.New("holds a JWT that is not signed by HS256 with the connector's secret; use the app's signing secret")
	errStaleJWT   = errors.New("holds a JWT that has expired or is not valid yet; check this server's clock")
)

// checkToken compares digests, so that timing does not show the secret's length either.
func checkToken(s *Sender, _ *Request, value string) error {
	sum := sha256.Sum256([]byte(value))
	if subtle.ConstantTimeCompare(sum[:], s.secretSum[:]) != 1 {
		return errWrongToken
	}
	return nil
}

func checkURLToken(s *Sender, r *Request, value string) error {
	if checkToken(s, r, value) == nil {
		return nil
	}
	// A plus sign pasted into a URL arrives as a space.
	return checkToken(s, r, strings.ReplaceAll(value, " ", "+"))
}

func checkBearer(s *Sender, r *Request, value string) error {
	token, ok := cutLabel(value, "Bearer ")
	if !ok {
		return errNotBearer
	}
	return checkToken(s, r, token)
}

func checkBearerOrBasic(s *Sender, r *Request, value string) error {
	if _, password, ok := (&http.Request{Header: r.Header}).BasicAuth(); ok {
		return checkToken(s, r, password)
	}
	err := checkBearer(s, r, value)
	if errors.Is(err, errNotBearer) {
		return errNotLogin
	}
	return err
}

// checkJWT leaves the audience alone: behind a proxy the URL that the sender knows is not ours.
func checkJWT(s *Sender, r *Request, value string) error {
	if len(value) > maxJWTBytes {
		return errNotJWT
	}
	token, _ := cutLabel(value, "Bearer ")
	_, err := jwt.Parse(token, func(*jwt.Token) (any, error) { return s.secret, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}),
		jwt.WithTimeFunc(func() time.Time { return r.Now }))
	// The library's errors may quote the token, so none is passed on.
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jwt.ErrTokenMalformed):
		return errNotJWT
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return errStaleJWT
	default:
		return errWrongJWT
	}
}

// cutLabel takes label, in any letter case, off the start of text, and the space around what is left.
func cutLabel(text, label string) (string, bool) {
	text = strings.TrimSpace(text)
	if len(text) < len(label) || !strings.EqualFold(text[:len(label)], label) {
		return text, false
	}
	return strings.TrimSpace(text[len(label):]), true
}
