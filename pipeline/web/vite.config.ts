import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

/** The map, and the page that a customer's link opens. */
const PAGES = ['index.html', 'follow.html'];

export default defineConfig({
  root: fileURLToPath(new URL('.', import.meta.url)),
  // Relative, so that the page works under any path that a proxy gives it.
  base: './',
  worker: { format: 'es' },
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    rollupOptions: { input: PAGES.map((name) => fileURLToPath(new URL(name, import.meta.url))) },
    // The content security policy lets in no font that is inlined.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    license: { fileName: 'licences.md' },
  },
});
