// The Pythons that nodes can get, and the releases of Ray that have Linux wheels for each.

interface PythonSeries {
  /** The exact release that a node gets for this series. A change here restarts Ray in every stack that takes it. */
  release: string;
  firstRay: string;
  lastRay?: string;
}

const SERIES: Record<string, PythonSeries> = {
  "3.7": { release: "3.7.12", firstRay: "0.6", lastRay: "2.7" },
  "3.8": { release: "3.8.20", firstRay: "0.8", lastRay: "2.10" },
  "3.9": { release: "3.9.23", firstRay: "1.4", lastRay: "2.51" },
  "3.10": { release: "3.10.19", firstRay: "1.13" },
  "3.11": { release: "3.11.14", firstRay: "2.3" },
  "3.12": { release: "3.12.12", firstRay: "2.31" },
  "3.13": { release: "3.13.11", firstRay: "2.45" },
  "3.14": { release: "3.14.2", firstRay: "2.55" },
};

export const NEWEST_PYTHON = "3.14";
const PREFERRED = ["3.12", "3.10", "3.8"];

/** `3.12` for `3.12.4`, and `2.54` for `2.54.0`. */
export const seriesOf = (release: string): string => release.split(".").slice(0, 2).join(".");

const isAtMost = (a: string, b: string): boolean =>
  seriesOf(a).localeCompare(seriesOf(b), "en", { numeric: true }) <= 0;

/** The series of Python that a release of Ray has wheels for. */
export function pythonsOf(ray: string): string[] {
  const fits = ({ firstRay, lastRay = ray }: PythonSeries): boolean =>
    isAtMost(firstRay, ray) && isAtMost(ray, lastRay);
  return Object.entries(SERIES).flatMap(([name, series]) => (fits(series) ? [name] : []));
}

export function defaultPython(ray: string): string {
  return PREFERRED.find((series) => pythonsOf(ray).includes(series)) ?? "3.7";
}

/** Takes a series or a release. A series that is not in the table has none. */
export function exactPython(python: string): string | undefined {
  return python === seriesOf(python) ? SERIES[python]?.release : python;
}

/** Whether a system's pip of this series refuses to install (PEP 668), as on Debian 12 and Ubuntu 24.04. */
export const isExternallyManaged = (series: string): boolean => isAtMost("3.11", series);

/** Whether the series is later than all in the table, so that nothing is known of its wheels. */
export const isNewerThanKnown = (python: string): boolean => !isAtMost(python, NEWEST_PYTHON);
