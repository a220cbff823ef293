import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// The Host header stays the browser's, which the server compares with Origin.
const server = { target: "http://127.0.0.1:8080", changeOrigin: false, ws: true };

export default defineConfig({
  plugins: [react()],
  build: { chunkSizeWarningLimit: 800, reportCompressedSize: false, license: { fileName: "licenses.md" } },
  server: { proxy: { "/graphql": server, "/auth": server, "/images": server } },
});
