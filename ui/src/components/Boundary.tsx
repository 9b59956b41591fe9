import { Component, type ReactNode } from "react";

type Props = { fallback(error: unknown, retry: () => void): ReactNode; children: ReactNode };

/** Keeps a rendering bug from taking down more than its own part of the page. */
export class Boundary extends Component<Props, { caught: { error: unknown } | null }> {
  override state: { caught: { error: unknown } | null } = { caught: null };

  static getDerivedStateFromError(error: unknown) {
    return { caught: { error } };
  }

  override render() {
    const { caught } = this.state;
    if (!caught) return this.props.children;
    return this.props.fallback(caught.error, () => this.setState({ caught: null }));
  }
}
