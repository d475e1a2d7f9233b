/** The keychain on iOS, and the keystore on Android. */
export { deleteItemAsync, getItemAsync, setItemAsync } from "expo-secure-store";
