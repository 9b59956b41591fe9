import { Component, type ReactNode } from "react";

type Props = { fallback(error: unknown): ReactNode; children: ReactNode };

/** Keeps a rendering bug from taking down more than its own part of the page. */
export class Boundary extends Component<Props, { caught: { error: unknown } | null }> {
  override state: { caught: { error: unknown } | null } = { caught: null };

  static getDerivedStateFromError(error: unknown) {
    return { caught: { error } };
  }

  override render() {
    return this.state.caught ? this.props.fallback(this.state.caught.error) : this.props.children;
  }
}
