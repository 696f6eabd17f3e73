import { show } from "../../findings";
import type { Field } from "../../read/field";

const BLANK = /^SET_[A-Z\d_]+$/;

/** A key of the file. A `SET_…` that Kubeflow's installer would have filled in becomes a need, and no value. */
export function filledKey(section: Field, key: string, remedy?: string): Field {
  return filled(section.get(key), remedy);
}

export function filled(field: Field, remedy = "fill it in"): Field {
  const { node } = field;
  if (node?.kind === "scalar" && BLANK.test(node.text.trim())) {
    field.need(`${show(node.text.trim())} is a placeholder; ${remedy}`);
    field.node = { ...node, value: null, text: "" };
  }
  return field;
}
