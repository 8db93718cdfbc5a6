import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { defineConfig, type Plugin } from "vite";

const FONTS = ["@fontsource-variable/instrument-sans", "@fontsource/newsreader"];

/** Vite lists the licences of the bundled code, but not of what a style sheet pulls in. */
const fontLicences: Plugin = {
  name: "font-licences",
  generateBundle() {
    const { resolve } = createRequire(import.meta.url);
    const source = FONTS.map((font) => `## ${font}\n\n${readFileSync(resolve(`${font}/LICENSE`), "utf8")}`).join("\n");
    this.emitFile({ type: "asset", fileName: "FONT-LICENSES.md", source });
  },
};

/** The served page loads its typesetter and its highlighter when it needs them. An export must hold everything. */
export default defineConfig(({ mode }) => {
  const isExport = mode === "export";
  const name = isExport ? "page" : "[name]-[hash]";
  return {
    root: import.meta.dirname,
    base: "/assets/",
    logLevel: "warn",
    plugins: isExport ? [] : [fontLicences],
    build: {
      outDir: `../dist/web/${isExport ? "export" : "served"}`,
      emptyOutDir: true,
      assetsInlineLimit: () => true,
      // The first browser versions that support light-dark().
      cssTarget: ["chrome123", "firefox120", "safari17.5"],
      cssCodeSplit: !isExport,
      modulePreload: false,
      reportCompressedSize: false,
      chunkSizeWarningLimit: 1000,
      license: !isExport && { fileName: "LICENSES.md" },
      manifest: !isExport && "manifest.json",
      rolldownOptions: {
        input: `${import.meta.dirname}/${isExport ? "export" : "main"}.tsx`,
        output: {
          codeSplitting: !isExport,
          entryFileNames: `${name}.js`,
          chunkFileNames: `${name}.js`,
          assetFileNames: `${name}[extname]`,
        },
      },
    },
  };
});
