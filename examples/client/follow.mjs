// Following a stream across dropped connections with another GraphQL client takes only these parts of the package.

export { follow } from "antiphon-client/follow";
export { appendText as appended } from "antiphon-client/reducer";
