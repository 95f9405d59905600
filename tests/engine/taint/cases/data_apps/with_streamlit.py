import os, pickle

import streamlit as st

os.system(st.text_input("Command"))  # claim: command_injection
os.system(st.sidebar.text_area("Command"))  # claim: command_injection
os.system(st.query_params["a"])  # claim: command_injection
os.system(f"a {st.slider('Size')} {st.selectbox('Kind', ['a', 'b'])}")
upload = st.file_uploader("Model")
pickle.load(upload)  # claim: unsafe_deserialization
open("/srv/" + upload.name, "wb")  # claim: path_traversal
st.markdown(upload.name)
st.markdown(upload.name, unsafe_allow_html=True)  # claim: xss


def columns():
    left, right = st.columns(2)
    eval(left.text_input("Formula"))  # claim: code_injection


def remember():
    st.session_state["question"] = st.chat_input()


def answer():
    eval(st.session_state["question"])  # claim: code_injection
