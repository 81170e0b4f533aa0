import { dirname, resolve } from "node:path";
import { DomUtils, parseDocument } from "htmlparser2";
import { quote } from "../../model/errors.js";
import { readSource } from "../source.js";
import { localPath, withSlashes } from "./paths.js";

export interface Job {
  scripts: { language: "vbscript" | "jscript"; file: string; source: string }[];
  objects: { id: string; progId: string; events: boolean }[];
  resources: Map<string, string>;
  usage?: string;
}

type Element = ReturnType<typeof DomUtils.getElementsByTagName>[number];

function languageOf({ attribs: { language = "jscript" } }: Element, file: string): "vbscript" | "jscript" {
  if (/^vbs(cript)?$/i.test(language)) return "vbscript";
  if (/^(j|java|ecma)script$/i.test(language)) return "jscript";
  throw new Error(`${quote(file)}: there is no script engine for ${quote(language)}.`);
}

/** The job with this id, or the first. Only a file that declares itself XML needs its code escaped. */
export function readJob(file: string, id: string | undefined, encoding: string | undefined): Job {
  const text = readSource(file, encoding);
  const document = parseDocument(text, {
    xmlMode: /^\s*<\?xml/i.test(text),
    lowerCaseTags: true,
    lowerCaseAttributeNames: true,
    recognizeSelfClosing: true,
    withStartIndices: true,
  });
  const jobs = DomUtils.getElementsByTagName("job", document);
  const job = jobs.find(({ attribs }) => id === undefined || attribs.id?.toLowerCase() === id.toLowerCase());
  if (!job) throw new Error(`${quote(file)} has no job${id === undefined ? "" : ` named ${quote(id)}`}.`);
  const all = (tag: string) => DomUtils.getElementsByTagName(tag, job);

  const scripts = all("script").flatMap((element) => {
    const language = languageOf(element, file);
    // Blank lines in front keep errors' line numbers those of the file.
    const before = text.slice(0, element.children[0]?.startIndex ?? 0).replace(/[^\r\n]+/g, "");
    const inline = {
      language,
      file,
      source: before + DomUtils.textContent(element).replace(/^(\s*)<!\[CDATA\[(.*)\]\]>\s*$/s, "$1$2"),
    };
    if (!element.attribs.src) return [inline];
    const included = localPath(resolve(dirname(file), withSlashes(element.attribs.src)));
    return [{ language, file: included, source: readSource(included, encoding) }, inline];
  });
  return {
    scripts,
    objects: all("object").map(({ attribs }) => ({
      id: attribs.id ?? "",
      progId: attribs.progid ?? attribs.classid ?? "",
      events: attribs.events === "true",
    })),
    resources: new Map(all("resource").map((element) => [element.attribs.id ?? "", DomUtils.textContent(element)])),
    usage: DomUtils.textContent([...all("usage"), ...all("description"), ...all("example")]).trim() || undefined,
  };
}
