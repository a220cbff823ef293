package slacktest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
)

var channelNames = map[string]string{Ops: "ops", Random: "random"}

func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	method, token := r.PathValue("method"), BotToken
	if method == "apps.connections.open" {
		token = AppToken
	}
	if !s.admit(w, r, method, token) {
		return
	}
	var fields object
	s.update(func() {
		w.Header().Set("X-OAuth-Scopes", s.scopes)
		fields = s.call(method, r)
	})
	answer(w, fields)
}

func (s *Server) call(method string, r *http.Request) object {
	switch method {
	case "auth.test":
		return object{"team": "Acme", "team_id": "T0ACME", "user": "rouse", "user_id": BotUser, "bot_id": "B0BOT"}
	case "apps.connections.open":
		return object{"url": "ws" + strings.TrimPrefix(s.server.URL, "http") + "/socket?ticket=the-ticket"}
	}
	channel := r.FormValue("channel")
	for id, name := range channelNames {
		if method == "chat.postMessage" && strings.TrimPrefix(channel, "#") == name {
			channel = id
		}
	}
	switch {
	case channelNames[channel] == "":
		return object{"error": "channel_not_found"}
	case method == "conversations.info":
		return object{"channel": object{"id": channel, "name": channelNames[channel]}}
	case method == "conversations.replies":
		return s.replies(channel, r)
	case method != "chat.postMessage":
		return object{"error": "unknown_method"}
	case r.FormValue("text") == "":
		return object{"error": "no_text"}
	default:
		post := Post{channel, r.FormValue("thread_ts"), r.FormValue("text")}
		s.posts = append(s.posts, post)
		return object{"channel": channel, "ts": s.write(Message{Channel: channel, Thread: post.Thread, User: BotUser, Text: post.Text}).TS}
	}
}

// replies gives a page of a thread. As at Slack, each page starts with the thread's first message.
func (s *Server) replies(channel string, r *http.Request) object {
	var first, rest []object
	for _, m := range s.history {
		switch thread := r.FormValue("ts"); {
		case m.Channel != channel:
		case m.TS == thread:
			first = append(first, m.fields("message"))
		case m.Thread == thread && m.TS < cmp.Or(r.FormValue("latest"), "~"):
			rest = append(rest, m.fields("message"))
		}
	}
	if first == nil {
		return object{"error": "thread_not_found"}
	}
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	to := min(from+cmp.Or(limit, 1000), len(rest))
	page := object{"messages": append(first, rest[from:to]...), "has_more": to < len(rest)}
	if to < len(rest) {
		page["response_metadata"] = object{"next_cursor": strconv.Itoa(to)}
	}
	return page
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if s.admit(w, r, "files", BotToken) {
		s.mu.Lock()
		data := s.files[r.PathValue("id")]
		s.mu.Unlock()
		_, _ = w.Write(data)
	}
}
