import { Component, type ReactNode } from "react";

/** Shows `fallback` if its children cannot be rendered, so that the rest of the page lives on. */
export class Boundary extends Component<{ fallback: ReactNode; children: ReactNode }> {
  state = { hasFailed: false };

  static getDerivedStateFromError = () => ({ hasFailed: true });

  render() {
    return this.state.hasFailed ? this.props.fallback : this.props.children;
  }
}
