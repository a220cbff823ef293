package server

// Reads counts the queries that the server has made outside transactions.
func (s *Server) Reads() int64 { return s.store.Reads() }
