package server

import "github.com/gin-gonic/gin"

// Routes lists each as "METHOD /path".
func (s *Server) Routes() (names []string) {
	for _, route := range s.handler.(*gin.Engine).Routes() {
		names = append(names, route.Method+" "+route.Path)
	}
	return names
}
